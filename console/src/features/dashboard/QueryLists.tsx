import { Anchor, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Square } from 'lucide-react';
import { Link } from 'react-router-dom';
import { queriesApi, type PastQuery } from '../../api/queries';
import { useAction } from '../../design/actions';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { capitalized, count, duration } from '../../design/format';
import { IconButton, Status } from '../../design/marks';
import { Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';

function SqlLink({ sql }: { sql: string }) {
  return (
    <Anchor
      component={Link}
      to={useProject().queryLink(sql)}
      c="inherit"
      ff="monospace"
      fz="xs"
      lineClamp={2}
      style={{ overflowWrap: 'anywhere' }}
    >
      {sql}
    </Anchor>
  );
}

function useHistory(order: 'slowest' | 'most_missed', period: string) {
  const { name, can } = useProject();
  const query = useQuery({
    ...queriesApi(name).history({ order, period, limit: order === 'slowest' ? 50 : 1000 }),
    refetchInterval: 30_000,
  });
  return { query, whose: can('admin') ? undefined : 'Of your own.' };
}

export function Slowest({ period }: { period: string }) {
  const { query, whose } = useHistory('slowest', period);
  return (
    <Panel title="Slowest queries" hint={whose} flush>
      <Loaded query={query}>
        {(rows) => (
          <DataTable
            label="Slowest queries"
            rows={rows}
            pageSize={5}
            empty="None in this period."
            columns={[
              { title: 'Query', cell: ({ sql }) => <SqlLink sql={sql} /> },
              { title: 'Route', cell: ({ route }) => <Status of={route ?? 'error'} /> },
              { title: 'Time', numeric: true, cell: (past) => duration(past.elapsed_us) },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}

/** Queries that miss for one reason are one matter, shown by the commonest of them. */
function byReason(queries: PastQuery[]) {
  const groups = new Map<string, PastQuery & { others: number }>();
  for (const query of queries) {
    const key = query.reason ?? query.sql;
    const known = groups.get(key);
    groups.set(
      key,
      known
        ? { ...known, count: known.count + query.count, others: known.others + 1 }
        : { ...query, others: 0 },
    );
  }
  return [...groups.values()].sort((one, other) => other.count - one.count);
}

export function MostMissed({ period }: { period: string }) {
  const { query, whose } = useHistory('most_missed', period);
  return (
    <Panel title="Most missed by the cubes" hint={whose} flush>
      <Loaded query={query}>
        {(rows) => (
          <DataTable
            label="Most missed queries"
            rows={byReason(rows)}
            pageSize={4}
            empty="No query had to read raw rows."
            columns={[
              {
                title: 'Query, and why',
                cell: ({ sql, reason, others }) => (
                  <>
                    <SqlLink sql={sql} />
                    <Text size="xs" c="dimmed" lineClamp={2}>
                      {others > 0 && `And ${count(others)} like it. `}
                      {capitalized(reason ?? '')}
                    </Text>
                  </>
                ),
              },
              { title: 'Runs', numeric: true, cell: (past) => count(past.count) },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}

export function Running() {
  const { name } = useProject();
  const api = queriesApi(name);
  const { run } = useAction();
  const { data = [], dataUpdatedAt } = useQuery({ ...api.running, refetchInterval: 3000 });
  const rows = data.filter(
    ({ project, began }) => project === name && dataUpdatedAt - Date.parse(began) > 500,
  );
  if (rows.length === 0) return null;
  return (
    <Panel title="Running now" flush>
      <DataTable
        label="Running queries"
        rows={rows}
        pageSize={5}
        columns={[
          { title: 'Query', cell: ({ sql }) => <SqlLink sql={sql} /> },
          { title: 'User', cell: ({ user }) => user },
          {
            title: 'For',
            numeric: true,
            cell: ({ began }) => duration((dataUpdatedAt - Date.parse(began)) * 1000),
          },
          {
            cell: ({ id }) => (
              <IconButton icon={Square} label="Stop this query" onClick={() => run(() => api.stop(id))} />
            ),
          },
        ]}
      />
    </Panel>
  );
}
