import { Menu } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Plus, SquareTerminal } from 'lucide-react';
import { Link, useNavigate, useParams } from 'react-router-dom';
import { withSearch } from '../../api/client';
import { tableReference } from '../../api/sql';
import { tablesApi, type Table } from '../../api/tables';
import { announce, askingBeforeLoss, confirm, useAction } from '../../design/actions';
import { Loaded } from '../../design/feedback';
import { LinkButton, MoreActions, Status } from '../../design/marks';
import { Page } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { Columns, Preview } from './TableSample';

function TableActions({ table }: { table: Table }) {
  const { name: project, link, queryLink, can } = useProject();
  const api = tablesApi(project);
  const navigate = useNavigate();
  const { run, isPending } = useAction();
  const { name, kind } = table;
  const reload = () =>
    askingBeforeLoss(async (force) =>
      announce((await api.reload(name, force)).changes.join('. ') || 'Its columns are the same.'),
    );
  const drop = () =>
    confirm({
      title: `Drop ${name}?`,
      consequence: 'The project forgets it. The rows stay where they are.',
      label: `Drop ${kind}`,
      action: () => api.drop(table).then(() => navigate(link('tables'))),
    });
  return (
    <>
      <LinkButton
        to={queryLink(`SELECT *\nFROM ${tableReference(table)}\nLIMIT 1000`)}
        icon={SquareTerminal}
        variant="default"
      >
        Query
      </LinkButton>
      {can('management') && kind === 'table' && (
        <LinkButton to={withSearch(link('new', 'model'), { fact: name })} icon={Plus}>
          New model
        </LinkButton>
      )}
      {can('management') && (
        <MoreActions busy={isPending}>
          <Menu.Item component={Link} to={withSearch(link('yaml'), { [kind]: name })}>
            Open its YAML
          </Menu.Item>
          {kind === 'table' && <Menu.Item onClick={() => run(reload)}>Read its columns again</Menu.Item>}
          {can(kind === 'table' ? 'admin' : 'management') && (
            <Menu.Item c="var(--bad)" onClick={drop}>
              Drop…
            </Menu.Item>
          )}
        </MoreActions>
      )}
    </>
  );
}

function Sample({ table }: { table: Table }) {
  const api = tablesApi(useProject().name);
  const preview = useQuery(api.preview(table.name));
  return (
    <>
      <Columns
        columns={table.columns}
        statistics={useQuery({ ...api.statistics(table.name), enabled: false })}
      />
      <Loaded query={preview}>{(data) => <Preview data={data} />}</Loaded>
    </>
  );
}

export default function TablePage() {
  const project = useProject();
  const name = useParams().table ?? '';
  const query = useQuery(tablesApi(project.name).details(name));
  const { data } = query;
  return (
    <Page
      title={name}
      parent={{ label: 'Sources', to: project.link('tables') }}
      summary={data?.description}
      badge={data && <Status of={data.origin ?? data.kind} />}
      actions={data && <TableActions table={data} />}
    >
      <Loaded query={query}>{(table) => <Sample key={JSON.stringify(table.columns)} table={table} />}</Loaded>
    </Page>
  );
}
