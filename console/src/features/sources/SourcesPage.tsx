import { TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Database, Pencil, Plus, Search, Trash2 } from 'lucide-react';
import { sourcesApi, type Source } from '../../api/sources';
import { tablesApi } from '../../api/tables';
import { confirm, openDialog } from '../../design/actions';
import { useAddress } from '../../design/address';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { capitalized } from '../../design/format';
import { IconButton, LinkButton, Tags, TextLink } from '../../design/marks';
import { Empty, Page, Panel } from '../../design/Page';
import { NextStep } from '../projects/GettingStarted';
import { useProject } from '../projects/useProject';
import { ConnectionForm } from './ConnectionForm';

function Connections() {
  const project = useProject();
  const api = sourcesApi(project.name);
  const sources = useQuery(api.list).data ?? [];
  const drop = ({ name }: Source) =>
    confirm({
      title: `Drop ${name}?`,
      consequence: 'Its address and credentials are forgotten.',
      label: 'Drop connection',
      action: () => api.drop(name),
    });
  if (sources.length === 0) return null;
  return (
    <Panel title="Connections" flush>
      <DataTable
        label="Connections"
        rows={sources}
        columns={[
          { title: 'Name', cell: (source) => source.name },
          { title: 'Kind', cell: (source) => capitalized(source.kind) },
          project.can('system') && {
            title: 'Address',
            cell: ({ settings }) => <code>{settings.url ?? settings.kafka ?? settings.hive}</code>,
          },
          { title: 'Tables', numeric: true, cell: (source) => source.tables.length },
          project.can('system') && {
            cell: (source) => (
              <>
                <IconButton
                  icon={Pencil}
                  label={`Edit ${source.name}`}
                  onClick={() =>
                    openDialog(source.name, <ConnectionForm kind={source.kind} source={source} />, 'lg')
                  }
                />
                <IconButton icon={Trash2} label={`Drop ${source.name}`} onClick={() => drop(source)} />
              </>
            ),
          },
        ]}
      />
    </Panel>
  );
}

const shownColumns = 6;

export default function SourcesPage() {
  const { name, link, can } = useProject();
  const tables = useQuery({
    ...tablesApi(name).list,
    select: (all) => all.filter(({ kind }) => kind !== 'model'),
  });
  const [{ find }, change] = useAddress({ find: '' });
  const actions = !!tables.data?.length && (
    <>
      <TextInput
        aria-label="Find a table"
        placeholder="Find a table"
        leftSection={<Search size={15} />}
        value={find}
        onChange={(event) => change({ find: event.target.value })}
      />
      {can('system') && (
        <LinkButton to={link('new', 'table')} icon={Plus}>
          Register a table
        </LinkButton>
      )}
    </>
  );
  return (
    <Page title="Sources" actions={actions}>
      <Panel flush>
        <Loaded query={tables}>
          {(all) => (
            <DataTable
              label="Tables"
              rows={all.filter((table) => table.name.toLowerCase().includes(find.toLowerCase()))}
              columns={[
                {
                  title: 'Table',
                  sortBy: (table) => table.name,
                  cell: (table) => <TextLink to={link('tables', table.name)}>{table.name}</TextLink>,
                },
                {
                  title: 'From',
                  sortBy: (table) => table.origin ?? '',
                  cell: (table) => capitalized(table.origin ?? table.kind),
                },
                {
                  title: 'Columns',
                  cell: ({ columns }) => (
                    <>
                      <Tags names={columns.slice(0, shownColumns).map((column) => column.name)} />
                      {columns.length > shownColumns && ` and ${columns.length - shownColumns} more`}
                    </>
                  ),
                },
              ]}
              empty={
                all.length > 0 ? (
                  'No table has that name.'
                ) : (
                  <Empty icon={Database} title="No tables yet" action={<NextStep />}>
                    A table is Parquet, CSV or JSON files, a table in a database, or a Kafka topic. Its rows
                    stay where they are.
                  </Empty>
                )
              }
            />
          )}
        </Loaded>
      </Panel>
      {can('management') && <Connections />}
    </Page>
  );
}
