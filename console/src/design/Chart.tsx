import { useComputedColorScheme } from '@mantine/core';
import { BarChart, LineChart, PieChart, ScatterChart } from 'echarts/charts';
import { GridComponent, LegendComponent, TooltipComponent } from 'echarts/components';
import { init, use as register, type EChartsCoreOption, type EChartsType } from 'echarts/core';
import { CanvasRenderer } from 'echarts/renderers';
import { useEffect, useRef } from 'react';

register([
  BarChart,
  LineChart,
  PieChart,
  ScatterChart,
  GridComponent,
  LegendComponent,
  TooltipComponent,
  CanvasRenderer,
]);

export const palette = {
  blue: '#5c7cfa',
  amber: '#f59f00',
  green: '#2fb36b',
  red: '#f06565',
  violet: '#b175e6',
  cyan: '#22b8cf',
  pink: '#f783ac',
  gray: '#8a93a3',
};

/** A canvas cannot use CSS variables, so this reads their values. */
function chartTheme(element: HTMLElement) {
  const style = getComputedStyle(element);
  const [text, muted, line, surface] = ['text', 'muted', 'line', 'surface'].map((name) =>
    style.getPropertyValue(`--${name}`),
  );
  const axis = {
    axisLine: { lineStyle: { color: line } },
    axisTick: { show: false },
    axisLabel: { color: muted, fontSize: 11, hideOverlap: true },
    splitLine: { lineStyle: { color: line } },
  };
  return {
    color: Object.values(palette),
    textStyle: { fontFamily: style.fontFamily },
    categoryAxis: axis,
    valueAxis: axis,
    logAxis: axis,
    timeAxis: axis,
    pie: { label: { color: text } },
    legend: { textStyle: { color: muted }, pageTextStyle: { color: muted } },
    tooltip: { backgroundColor: surface, borderColor: line, textStyle: { color: text, fontSize: 12 } },
  };
}

const defaults = {
  animation: false,
  useUTC: true,
  grid: { left: 8, right: 16, top: 12, bottom: 52 },
  legend: { type: 'scroll', bottom: 0, left: 0, icon: 'roundRect', itemWidth: 10, itemHeight: 10 },
};

export function Chart({
  label,
  option,
  height,
}: {
  label: string;
  option: EChartsCoreOption;
  height: number | string;
}) {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<EChartsType>(null);
  const scheme = useComputedColorScheme();

  useEffect(() => {
    if (!element.current) return;
    const made = (chart.current = init(element.current, chartTheme(element.current)));
    const observer = new ResizeObserver(() => made.resize());
    observer.observe(element.current);
    return () => {
      observer.disconnect();
      made.dispose();
    };
  }, [scheme]);

  useEffect(() => {
    chart.current?.setOption({ ...defaults, ...option }, { replaceMerge: ['series', 'xAxis', 'yAxis'] });
  }, [option, scheme]);

  return <div ref={element} role="img" aria-label={label} style={{ height, overflow: 'hidden' }} />;
}
