import { Button, Group, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Lightbulb } from 'lucide-react';
import { useState, type FormEvent } from 'react';
import { failureOf } from '../../../api/client';
import type { Cube } from '../../../api/cubes';
import { plannerApi, type Cuboid, type Figures, type Forecast } from '../../../api/planner';
import { confirm } from '../../../design/actions';
import { useAddress } from '../../../design/address';
import { DataTable } from '../../../design/DataTable';
import { Loaded, Notice, Warnings } from '../../../design/feedback';
import { bytes, capitalized, compact, count, counted, duration, percent } from '../../../design/format';
import { Ago, Tags } from '../../../design/marks';
import { Empty, Panel, Stat, Stats } from '../../../design/Page';
import { announceJob } from '../../jobs/JobParts';
import { useProject } from '../../projects/useProject';

const hasChanges = ({ added, dropped }: Forecast) => added.length + dropped.length > 0;

function Changes({ title, cuboids }: { title: string; cuboids: Cuboid[] }) {
  return (
    <Panel title={title} flush>
      <DataTable
        label={title}
        rows={cuboids}
        pageSize={10}
        empty="None."
        columns={[
          { title: 'Cuboid', cell: (cuboid) => <Tags names={cuboid.dimensions} none="Grand total" /> },
          { title: 'Rows', numeric: true, cell: (cuboid) => compact(cuboid.rows) },
          { title: 'Size', numeric: true, cell: (cuboid) => bytes(cuboid.bytes) },
        ]}
      />
    </Panel>
  );
}

function Outlook({ forecast }: { forecast: Forecast }) {
  const { before, after } = forecast;
  const change = (label: string, key: keyof Figures, format: (value: number) => string) => {
    const growth = after[key] / before[key] - 1;
    return (
      <Stat
        label={label}
        value={`${format(before[key])} → ${format(after[key])}`}
        note={growth ? `${percent(Math.abs(growth))} ${growth > 0 ? 'more' : 'less'}` : 'the same'}
      />
    );
  };
  return (
    <>
      <Warnings messages={forecast.warnings.map(({ message }) => message)} />
      <Stats>
        {change('Mean cost of a query', 'query_seconds', (seconds) => duration(seconds * 1e6))}
        {change('Size', 'bytes', bytes)}
        {change('Cuboids', 'cuboids', count)}
        <Stat
          label="Time to apply"
          value={duration(forecast.build_seconds * 1e6)}
          note={`within a budget of ${bytes(forecast.budget)}`}
        />
      </Stats>
      {hasChanges(forecast) ? (
        <SimpleGrid cols={{ base: 1, lg: 2 }} style={{ alignItems: 'start' }}>
          <Changes title="To add" cuboids={forecast.added} />
          <Changes title="To drop" cuboids={forecast.dropped} />
        </SimpleGrid>
      ) : (
        <Notice tone="good">The planner finds nothing better within this budget.</Notice>
      )}
    </>
  );
}

export function PlannerTab({ cube }: { cube: Cube }) {
  const api = plannerApi(useProject().name, cube.name);
  const [{ budget }, change] = useAddress({ budget: '' });
  const [typed, setTyped] = useState(budget);
  const query = useQuery({ ...api.forecast(budget), enabled: cube.segments > 0 });
  const decisions = useQuery(api.decisions).data ?? [];
  const [applied, setApplied] = useState(0);
  if (cube.segments === 0) {
    return (
      <Panel>
        <Empty icon={Lightbulb} title="Nothing to plan yet">
          Once the cube is built and queried, the planner fits its cuboids to the queries.
        </Empty>
      </Panel>
    );
  }

  const forecast = query.data;
  const isApplied = applied === query.dataUpdatedAt && applied > 0;
  const budgetError =
    failureOf(query.error)?.code === 'invalid_argument' && budget !== '' ? query.error?.message : undefined;
  const plan = (event: FormEvent) => {
    event.preventDefault();
    if (typed === budget) void query.refetch();
    change({ budget: typed });
  };
  const apply = (chosen: Forecast) =>
    confirm({
      title: 'Apply this plan?',
      consequence: `It adds ${counted(chosen.added.length, 'cuboid')} and drops ${count(chosen.dropped.length)}. Queries go on meanwhile, and their answers stay the same.`,
      label: 'Optimize',
      isHarmless: true,
      action: () =>
        api
          .optimize(chosen, budget)
          .then(announceJob)
          .then(() => setApplied(query.dataUpdatedAt)),
    });

  return (
    <Stack>
      <Group component="form" gap="xs" align="flex-start" onSubmit={plan}>
        <TextInput
          aria-label="Storage budget"
          placeholder="Storage budget, such as 2GB"
          w={240}
          value={typed}
          error={budgetError}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button type="submit" variant="default" loading={query.isRefetching}>
          Forecast
        </Button>
        <Text size="sm" c="dimmed" flex={1} lh="36px" ml="xs">
          {forecast &&
            (forecast.queries > 0
              ? `From ${counted(forecast.queries, 'past query', 'past queries')}.`
              : 'No query has come yet, so this assumes usual ones.')}
        </Text>
        <Button
          disabled={!forecast || !hasChanges(forecast) || isApplied}
          onClick={() => forecast && apply(forecast)}
        >
          {isApplied ? 'Plan applied' : 'Apply this plan'}
        </Button>
      </Group>
      {!budgetError && <Loaded query={query}>{(data) => <Outlook forecast={data} />}</Loaded>}
      {decisions.length > 0 && (
        <Panel title="The autopilot’s decisions" flush>
          <DataTable
            label="Decisions"
            rows={decisions}
            pageSize={5}
            columns={[
              { title: 'When', cell: ({ time }) => <Ago time={time} /> },
              { title: 'Action', cell: ({ action }) => capitalized(action) },
              { title: 'Reason', cell: ({ reason }) => reason },
            ]}
          />
        </Panel>
      )}
    </Stack>
  );
}
