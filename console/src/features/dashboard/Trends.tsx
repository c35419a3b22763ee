import { SimpleGrid } from '@mantine/core';
import { useMemo } from 'react';
import type { Dashboard, Totals } from '../../api/queries';
import { Chart, palette } from '../../design/Chart';
import { compact, duration, percent } from '../../design/format';
import { Panel } from '../../design/Page';

type Line = [name: string, color: string, value: (point: Totals) => number | null];

function optionOf(
  points: Totals[],
  style: object,
  axis: object,
  format: (value: number) => string,
  lines: Line[],
) {
  return {
    grid: { left: 4, right: 8, top: 10, bottom: 48 },
    tooltip: {
      trigger: 'axis',
      confine: true,
      valueFormatter: (value: number) => (Number.isFinite(value) ? format(value) : '–'),
    },
    xAxis: { type: 'time', splitNumber: 4, splitLine: { show: false } },
    yAxis: { splitNumber: 4, axisLabel: { formatter: format }, ...axis },
    series: lines.map(([name, color, value]) => ({
      name,
      color,
      data: points.map((point) => [point.time, value(point)]),
      ...style,
    })),
  };
}

export default function Trends({ series, step_seconds }: Dashboard) {
  const charts = useMemo(() => {
    const perMinute = 60 / step_seconds;
    const line = { type: 'line', symbol: 'circle', symbolSize: 3, lineStyle: { width: 1.5 } };
    return {
      'Queries a minute': optionOf(series, { type: 'bar', stack: 'all', barMaxWidth: 24 }, {}, compact, [
        ['Cubes', palette.blue, (point) => point.from_cubes * perMinute],
        ['Raw rows', palette.amber, (point) => point.from_source * perMinute],
        [
          'Other',
          palette.gray,
          (point) =>
            Math.max(point.queries - point.from_cubes - point.from_source - point.failed, 0) * perMinute,
        ],
        ['Failed', palette.red, (point) => point.failed * perMinute],
      ]),
      Latency: optionOf(series, line, { type: 'log' }, duration, [
        ['Median', palette.blue, (point) => point.p50_us || null],
        ['95%', palette.violet, (point) => point.p95_us || null],
        ['99%', palette.amber, (point) => point.p99_us || null],
      ]),
      'Hit rates': optionOf(series, line, { min: 0, max: 1, interval: 0.25 }, percent, [
        ['Cubes', palette.blue, (point) => point.from_cubes / (point.from_cubes + point.from_source)],
        ['Cache', palette.green, (point) => point.cached / point.queries],
      ]),
    };
  }, [series, step_seconds]);
  return (
    <SimpleGrid cols={{ base: 1, lg: 3 }}>
      {Object.entries(charts).map(([title, option]) => (
        <Panel key={title} title={title}>
          <Chart label={`${title} over time, in UTC`} option={option} height={220} />
        </Panel>
      ))}
    </SimpleGrid>
  );
}
