import { Button, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { Column, Rows, TableStatistics } from '../../api/tables';
import { DataTable } from '../../design/DataTable';
import { Notice } from '../../design/feedback';
import { count, counted, percent } from '../../design/format';
import { Grid } from '../../design/Grid';
import { Meter } from '../../design/marks';
import { Panel } from '../../design/Page';

export function Preview({ data }: { data: Rows }) {
  return (
    <Panel
      title="Preview"
      hint={data.rows.length === 0 ? 'It has no rows.' : `The first ${counted(data.rows.length, 'row')}.`}
      flush
    >
      <Grid
        key={JSON.stringify(data.columns)}
        label="First rows"
        data={data}
        height={Math.min(data.rows.length * 28 + 60, 380)}
      />
    </Panel>
  );
}

interface Props {
  columns: Column[];
  /** Not enabled: it reads the whole table, so the user asks for it. */
  statistics: UseQueryResult<TableStatistics | null>;
}

export function Columns({ columns, statistics }: Props) {
  const { data, error, isFetching, refetch } = statistics;
  const rows: (Column & Partial<TableStatistics['columns'][number]>)[] = data?.columns ?? columns;
  const extreme = (text?: string | null) => (
    <Text size="sm" truncate maw={200} title={text ?? ''}>
      {text}
    </Text>
  );
  return (
    <Panel
      title="Columns"
      hint={data ? `Of ${counted(data.rows, 'row')}.` : 'Statistics take one read of the whole table.'}
      flush
      actions={
        <Button variant="default" size="xs" loading={isFetching} onClick={() => refetch()}>
          Compute statistics
        </Button>
      }
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      <DataTable
        label="Columns"
        rows={rows}
        columns={[
          { title: 'Column', cell: (column) => column.name },
          { title: 'Type', cell: (column) => <code>{column.type}</code> },
          !!data && {
            title: 'Distinct, about',
            numeric: true,
            sortBy: ({ distinct = 0 }) => distinct,
            cell: ({ distinct = 0 }) => count(distinct),
          },
          !!data && {
            title: 'NULL',
            numeric: true,
            cell: ({ nulls = 0 }) => (
              <>
                {percent(nulls / data.rows)}
                <Meter value={nulls} of={data.rows} />
              </>
            ),
          },
          !!data && { title: 'Least', cell: (column) => extreme(column.min) },
          !!data && { title: 'Greatest', cell: (column) => extreme(column.max) },
        ]}
      />
    </Panel>
  );
}
