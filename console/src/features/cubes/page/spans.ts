import type { Range, Segment } from '../../../api/cubes';

export const day = 86_400_000;

/** A half-open range of milliseconds, whose open ends are infinite. */
export interface Span {
  start: number;
  end: number;
}

export const spanOf = ({ from, to }: Range): Span => ({
  start: from ? Date.parse(from) : -Infinity,
  end: to ? Date.parse(to) : Infinity,
});

/** A time as the user types it, in UTC. NaN if it is none. */
export function parseTime(text: string, ifEmpty: number) {
  const [, date, time = '00:00'] =
    /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?))?$/.exec(text.trim()) ?? [];
  if (!date) return text.trim() === '' ? ifEmpty : NaN;
  // Browsers would take 31 February for a day in March.
  const exists = new Date(date).getUTCDate() === Number(date.slice(-2));
  return exists ? Date.parse(`${date}T${time}Z`) : NaN;
}

export const overlaps = (one: Span, other: Span) => one.start < other.end && other.start < one.end;

export const contains = (outer: Span, inner: Span) => outer.start <= inner.start && inner.end <= outer.end;

export function stateOf(segment: Segment) {
  if (segment.job !== null) return segment.status === 'error' ? 'error' : 'building';
  if (segment.stale) return 'stale';
  return segment.frozen ? 'frozen' : segment.status;
}
