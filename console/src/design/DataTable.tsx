import { Box, Group, Pagination, Text, UnstyledButton, VisuallyHidden } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { compare } from './cells';
import classes from './design.module.css';
import { count } from './format';

export interface TableColumn<Row> {
  /** Without one, the column holds the row's actions. */
  title?: string;
  cell: (row: Row) => ReactNode;
  sortBy?: (row: Row) => number | string;
  numeric?: boolean;
  width?: number | string;
}

interface PagerProps {
  page: number;
  size: number;
  total: number;
  onChange: (page: number) => void;
}

export function Pager({ page, size, total, onChange }: PagerProps) {
  if (total <= size) return null;
  return (
    <Group justify="space-between" px="md" py="xs" style={{ borderTop: '1px solid var(--line)' }}>
      <Text size="xs" c="dimmed">
        {count((page - 1) * size + 1)}–{count(Math.min(page * size, total))} of {count(total)}
      </Text>
      <Pagination
        size="sm"
        value={page}
        total={Math.ceil(total / size)}
        onChange={onChange}
        getControlProps={(control) => ({ 'aria-label': `${control} page` })}
      />
    </Group>
  );
}

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: (TableColumn<Row> | false)[];
  pageSize?: number;
  empty?: ReactNode;
}

/** A list of objects, in pages. For the rows of a query, there is Grid. */
export function DataTable<Row>({ label, rows, columns, pageSize = 25, empty }: Props<Row>) {
  const [wantedPage, setPage] = useState(1);
  const [order, setOrder] = useState<{ column: number; sign: number }>();
  if (rows.length === 0) {
    return typeof empty === 'string' ? (
      <Text size="sm" c="dimmed" ta="center" p="lg">
        {empty}
      </Text>
    ) : (
      empty
    );
  }

  const shown = columns.filter((column) => column !== false);
  const key = order && shown[order.column]?.sortBy;
  const sorted = key ? [...rows].sort((one, other) => order.sign * compare(key(one), key(other))) : rows;
  const page = Math.min(wantedPage, Math.ceil(rows.length / pageSize));

  const heading = ({ title, sortBy, numeric, width }: TableColumn<Row>, column: number) => {
    const sign = order?.column === column ? order.sign : 0;
    return (
      <th
        key={column}
        data-numeric={numeric}
        style={{ width }}
        aria-sort={sign === 0 ? undefined : sign > 0 ? 'ascending' : 'descending'}
      >
        {sortBy ? (
          <UnstyledButton
            fz="inherit"
            fw="inherit"
            onClick={() => setOrder({ column, sign: -sign || (numeric ? -1 : 1) })}
          >
            {title}
            {sign !== 0 && (sign > 0 ? ' ↑' : ' ↓')}
          </UnstyledButton>
        ) : (
          (title ?? <VisuallyHidden>Actions</VisuallyHidden>)
        )}
      </th>
    );
  };

  return (
    <>
      <Box pos="relative" style={{ overflowX: 'auto' }}>
        <table className={classes.table} aria-label={label}>
          <thead>
            <tr>{shown.map(heading)}</tr>
          </thead>
          <tbody>
            {sorted.slice((page - 1) * pageSize, page * pageSize).map((row, index) => (
              <tr key={index}>
                {shown.map(({ title, cell, numeric }, column) => (
                  <td key={column} data-numeric={numeric}>
                    {title ? (
                      cell(row)
                    ) : (
                      <Group gap={2} my={-4} justify="flex-end" wrap="nowrap">
                        {cell(row)}
                      </Group>
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Box>
      <Pager page={page} size={pageSize} total={rows.length} onChange={setPage} />
    </>
  );
}
