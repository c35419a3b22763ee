import { Box, Group, MultiSelect, Select, Text } from '@mantine/core';
import { ChartColumn } from 'lucide-react';
import { useMemo, useState } from 'react';
import { isNumeric, isTemporal } from '../../api/sql';
import type { Cell, Rows } from '../../api/tables';
import { Chart } from '../../design/Chart';
import { compact, count, counted } from '../../design/format';
import { Empty } from '../../design/Page';
import { rolesOf } from './pivot';
import classes from './Workbench.module.css';

const kinds = ['Bar', 'Stacked bar', 'Line', 'Area', 'Scatter', 'Pie'];
const limits = { series: 24, slices: 50, categories: 2000 };

interface Choice {
  kind: string;
  x: string;
  values: string[];
  split: string | null;
}

/** A time without a zone is in UTC. */
const timeOf = (cell: Cell) =>
  Date.parse(
    String(cell)
      .replace(' ', 'T')
      .replace(/(T[\d:.]+)(\+00)?$/, '$1Z'),
  );

/** Every point is a row of the result: nothing is added up. */
function plot({ columns, rows }: Rows, { kind, x, values, split }: Choice) {
  const xType = columns[Number(x)]?.type ?? '';
  const isBar = kind === 'Bar' || kind === 'Stacked bar';
  const axis =
    kind === 'Pie'
      ? 'category'
      : isTemporal(xType)
        ? 'time'
        : isNumeric(xType) && !isBar
          ? 'value'
          : 'category';
  const place = (cell: Cell = null) =>
    axis === 'category'
      ? String(cell ?? 'NULL')
      : cell === null
        ? NaN
        : axis === 'time'
          ? timeOf(cell)
          : Number(cell);
  const shown =
    axis === 'category' ? rows.slice(0, kind === 'Pie' ? limits.slices : limits.categories) : rows;

  const lines = new Map<string, [string | number, number | null][]>();
  for (const value of (kind === 'Pie' ? values.slice(0, 1) : values).map(Number)) {
    for (const row of shown) {
      const part = split === null || kind === 'Pie' ? [] : [String(row[Number(split)] ?? 'NULL')];
      const name = [...part, ...(values.length > 1 || part.length === 0 ? [columns[value]?.name] : [])].join(
        ' · ',
      );
      const point: [string | number, number | null] = [
        place(row[Number(x)]),
        row[value] === null ? null : Number(row[value]),
      ];
      if (!lines.get(name)?.push(point)) lines.set(name, [point]);
    }
  }
  const series = [...lines].slice(0, limits.series).map(([name, points]) =>
    kind === 'Pie'
      ? {
          name,
          type: 'pie',
          radius: ['42%', '72%'],
          data: points.map(([label, value]) => ({ name: label, value })),
        }
      : {
          name,
          type: isBar ? 'bar' : kind === 'Scatter' ? 'scatter' : 'line',
          data: axis === 'category' ? points : points.sort((one, other) => Number(one[0]) - Number(other[0])),
          stack: kind === 'Stacked bar' ? 'all' : undefined,
          areaStyle: kind === 'Area' ? { opacity: 0.15 } : undefined,
          showSymbol: points.length < 3,
          symbolSize: 6,
          barMaxWidth: 56,
          sampling: 'minmax',
          large: true,
        },
  );
  const axes =
    kind === 'Pie'
      ? {}
      : {
          xAxis: { type: axis, scale: true, splitLine: { show: false } },
          yAxis: { axisLabel: { formatter: compact } },
        };
  const notes = [
    shown.length < rows.length && `Only the first ${count(shown.length)} rows are drawn.`,
    lines.size > series.length &&
      `${counted(lines.size - series.length, 'more series', 'more series')} would not fit.`,
  ];
  return {
    option: {
      ...axes,
      series,
      tooltip: { confine: true, trigger: kind === 'Pie' || kind === 'Scatter' ? 'item' : 'axis' },
    },
    note: notes.filter(Boolean).join(' '),
  };
}

export default function ChartView({ data }: { data: Rows }) {
  const roles = rolesOf(data.columns);
  const [choice, setChoice] = useState<Choice>({
    kind: isTemporal(data.columns[Number(roles.labels[0])]?.type ?? '') ? 'Line' : 'Bar',
    x: roles.labels[0] ?? '0',
    values: roles.values.slice(0, 1),
    split: roles.labels[1] ?? null,
  });
  const { option, note } = useMemo(() => plot(data, choice), [data, choice]);
  const change = (changes: Partial<Choice>) => setChoice({ ...choice, ...changes });
  if (roles.figures.length === 0)
    return (
      <Empty icon={ChartColumn} title="Nothing to draw">
        A chart needs a column of numbers.
      </Empty>
    );
  return (
    <>
      <Group className={classes.bar} gap="xs" align="flex-end">
        <Select
          label="Kind"
          size="xs"
          w={120}
          data={kinds}
          value={choice.kind}
          onChange={(kind) => kind && change({ kind })}
        />
        <Select
          label="Along"
          size="xs"
          w={140}
          data={roles.all}
          value={choice.x}
          onChange={(x) => x && change({ x })}
        />
        <MultiSelect
          label="Values"
          size="xs"
          w={240}
          data={roles.figures}
          value={choice.values}
          onChange={(values) => change({ values })}
        />
        <Select
          label="Split by"
          size="xs"
          w={140}
          clearable
          placeholder="Nothing"
          disabled={choice.kind === 'Pie'}
          data={roles.all}
          value={choice.split}
          onChange={(split) => change({ split })}
        />
        <Text size="xs" c="var(--warn)" flex={1} pb={6}>
          {note}
        </Text>
      </Group>
      <Box className={classes.fill} p="md">
        <Chart label={`${choice.kind} chart of the result`} option={option} height="100%" />
      </Box>
    </>
  );
}
