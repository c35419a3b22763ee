import { Button, Group, Text } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import { scaleUtc } from 'd3-scale';
import { useMemo, useState, type CSSProperties, type PointerEvent } from 'react';
import type { Segments } from '../../../api/cubes';
import { bytes, capitalized, counted, range } from '../../../design/format';
import { contains, day, overlaps, spanOf, stateOf, type Span } from './spans';
import classes from './Timeline.module.css';

const plotHeight = 132;
const axisHeight = 22;
const leastBar = 8;

/** All that is built, with room on both sides to select what is not. */
function extentOf(spans: Span[]): Span {
  const times = spans.flatMap(({ start, end }) => [start, end]).filter(Number.isFinite);
  const start = times.reduce((one, other) => Math.min(one, other), times[0] ?? Date.now());
  const end = times.reduce((one, other) => Math.max(one, other), start);
  const margin = Math.max((end - start) / 30, day);
  return { start: start - margin / 2, end: end + 2 * margin };
}

interface Props extends Pick<Segments, 'segments' | 'gaps'> {
  selection: Span | null;
  onSelect: (span: Span) => void;
}

/** Segments by time, each as high as its rows are dense. Dragging selects; the keyboard has the fields below it. */
export function Timeline({ segments, gaps, selection, onSelect }: Props) {
  const { ref, width } = useElementSize();
  const [zoom, setZoom] = useState<Span | null>(null);
  const [pointer, setPointer] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const items = useMemo(
    () => [
      ...gaps.map((gap) => ({ ...spanOf(gap), state: 'gap', rows: 0, text: `${range(gap)}: not built` })),
      ...segments.map((segment) => ({
        ...spanOf(segment),
        state: stateOf(segment),
        rows: segment.rows,
        text: `${range(segment)}: ${counted(segment.rows, 'row')}, ${bytes(segment.bytes)}${segment.stale ? `. ${capitalized(segment.stale)}` : ''}`,
      })),
    ],
    [segments, gaps],
  );
  const view = useMemo(() => zoom ?? extentOf(items), [zoom, items]);
  const scale = useMemo(() => scaleUtc([view.start, view.end], [0, width]).clamp(true), [view, width]);

  const bars = useMemo(() => {
    const visible = items.filter((item) => overlaps(item, view));
    const density = ({ rows, start, end }: (typeof items)[number]) =>
      rows /
      (Number.isFinite(end - start)
        ? end - start
        : Math.max(Math.min(end, view.end) - Math.max(start, view.start), day));
    const densest = visible.reduce((most, item) => Math.max(most, density(item)), 0) || 1;
    return visible.map((item, index) => {
      const [left, right] = [scale(Math.max(item.start, view.start)), scale(Math.min(item.end, view.end))];
      // What a job is making runs along the top, above what it will replace.
      const isComing = item.state === 'building' || item.state === 'error';
      const height =
        item.state === 'gap'
          ? plotHeight
          : leastBar + ((plotHeight - 2.5 * leastBar) * density(item)) / densest;
      const isWide = right - left > 4;
      return (
        <rect
          key={index}
          x={left}
          y={isComing ? 0 : plotHeight - height}
          width={isWide ? right - left - 1 : Math.max(right - left, 1)}
          height={height}
          rx={isWide ? 2 : 0}
          fill={`var(--${item.state})`}

          shapeRendering={isWide ? undefined : 'crispEdges'}
        />
      );
    });
  }, [items, view, scale]);

  const itemAt = (time: number) => items.findLast((item) => item.start <= time && time < item.end);
  /** The segment or gap at a time; where there is none, its day. */
  const unitAt = (time: number): Span =>
    itemAt(time) ?? { start: Math.floor(time / day) * day, end: (Math.floor(time / day) + 1) * day };
  const between = (one: number, other: number) => ({
    start: unitAt(Math.min(one, other)).start,
    end: unitAt(Math.max(one, other)).end,
  });
  const timeOf = (event: PointerEvent) =>
    scale.invert(event.clientX - event.currentTarget.getBoundingClientRect().left).getTime();
  const marked = anchor !== null && pointer !== null ? between(anchor, pointer) : selection;
  const [left = 0, right = 0] = marked
    ? [scale(Math.max(marked.start, view.start)), scale(Math.min(marked.end, view.end))]
    : [];
  const canZoom =
    selection && Number.isFinite(selection.end - selection.start) && !(zoom && contains(selection, zoom));

  return (
    <div ref={ref} className={classes.timeline}>
      <svg
        width="100%"
        height={plotHeight + axisHeight}
        role="img"
        aria-label={`Time line of ${counted(segments.length, 'segment')} and ${counted(gaps.length, 'gap')}`}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setAnchor(timeOf(event));
          setPointer(timeOf(event));
        }}
        onPointerMove={(event) => setPointer(timeOf(event))}
        onPointerLeave={() => setPointer(null)}
        onPointerUp={(event) => anchor !== null && onSelect(between(anchor, timeOf(event)))}
        onLostPointerCapture={() => setAnchor(null)}
      >
        {scale.ticks(width / 110).map((tick) => (
          <g key={tick.getTime()} transform={`translate(${Math.round(scale(tick)) + 0.5})`}>
            <line y2={plotHeight + 16} />
            <text x={5} y={plotHeight + 15}>
              {scale.tickFormat()(tick)}
            </text>
          </g>
        ))}
        <line x2={width} y1={plotHeight + 0.5} y2={plotHeight + 0.5} />
        {bars}
        {right > left && (
          <rect className={classes.selection} x={left} y={0.5} width={right - left} height={plotHeight} />
        )}
      </svg>
      <Group gap="sm" wrap="nowrap" h={26} fz="xs" c="dimmed">
        {[...new Set([...segments.map(stateOf), ...gaps.map(() => 'gap')])].map((state) => (
          <span
            key={state}
            className={classes.key}
            style={{ '--swatch': `var(--${state})` } as CSSProperties}
          >
            {counted(
              items.filter((item) => item.state === state).length,
              state,
              state === 'gap' ? 'gaps' : state,
            )}
          </span>
        ))}
        <Text span size="xs" c="var(--text)" flex={1} ta="right" truncate>
          {pointer !== null && itemAt(pointer)?.text}
        </Text>
        {canZoom && (
          <Button variant="default" size="compact-xs" onClick={() => setZoom(selection)}>
            Zoom in
          </Button>
        )}
        {zoom && (
          <Button variant="default" size="compact-xs" onClick={() => setZoom(null)}>
            Show all
          </Button>
        )}
      </Group>
    </div>
  );
}
