import { Group, MultiSelect, Select, Text } from '@mantine/core';
import { Table2 } from 'lucide-react';
import { useMemo, useState } from 'react';
import type { Rows } from '../../api/tables';
import { counted } from '../../design/format';
import { Grid } from '../../design/Grid';
import { Empty } from '../../design/Page';
import { pivot, rolesOf, summaries, type Layout } from './pivot';
import classes from './Workbench.module.css';

export function PivotView({ data }: { data: Rows }) {
  const roles = rolesOf(data.columns);
  const [down, setDown] = useState(roles.labels.slice(0, 1));
  const [across, setAcross] = useState(roles.labels[1] ?? null);
  const [value, setValue] = useState(roles.values[0] ?? null);
  const [summary, setSummary] = useState<Layout['summary']>('Nothing');
  const table = useMemo(
    () =>
      pivot(data, {
        down: down.map(Number),
        across: across === null ? undefined : Number(across),
        value: Number(value ?? -1),
        summary,
      }),
    [data, down, across, value, summary],
  );
  if (value === null)
    return (
      <Empty icon={Table2} title="Nothing to pivot">
        A pivot needs a column of numbers.
      </Empty>
    );
  return (
    <>
      <Group className={classes.bar} gap="xs" align="flex-end">
        <MultiSelect label="Rows" size="xs" w={240} data={roles.all} value={down} onChange={setDown} />
        <Select
          label="Columns"
          size="xs"
          w={140}
          clearable
          placeholder="None"
          data={roles.all}
          value={across}
          onChange={setAcross}
        />
        <Select label="Value" size="xs" w={140} data={roles.figures} value={value} onChange={setValue} />
        <Select
          label="Combined by"
          size="xs"
          w={110}
          data={Object.keys(summaries)}
          value={summary}
          onChange={(name) => setSummary(name as Layout['summary'])}
        />
        <Text size="xs" c="var(--warn)" flex={1} pb={6}>
          {table.omitted > 0 && `${counted(table.omitted, 'more column')} would not fit. `}
          {table.combines &&
            summary === 'Nothing' &&
            'Some cells have several rows. Combine them, unless they are averages or distinct counts.'}
        </Text>
      </Group>
      <div className={classes.fill}>
        <Grid key={JSON.stringify(table.columns)} label="Pivot" data={table} height="100%" />
      </div>
    </>
  );
}
