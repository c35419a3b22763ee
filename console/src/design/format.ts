const plain = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat('en');

export const count = (value: number) => plain.format(value);

export const compact = (value: number) => short.format(value);

export const counted = (value: number, noun: string, plural = `${noun}s`) =>
  `${count(value)} ${value === 1 ? noun : plural}`;

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const percent = (share: number | null) =>
  share === null || !Number.isFinite(share) ? '–' : `${rounded.format(share * 100)}%`;

type Units = [[string, number], ...[string, number][]];

/** In the largest of `units`, which ascend, that it fills. */
function scaled(value: number, units: Units) {
  const [name, size] = units.findLast(([, least]) => value >= least) ?? units[0];
  return `${rounded.format(value / size)} ${name}`;
}

export const bytes = (value: number) =>
  scaled(value, [
    ['B', 1],
    ['KB', 2 ** 10],
    ['MB', 2 ** 20],
    ['GB', 2 ** 30],
    ['TB', 2 ** 40],
  ]);

export const duration = (microseconds: number | null) =>
  microseconds === null
    ? '–'
    : scaled(microseconds, [
        ['µs', 1],
        ['ms', 1e3],
        ['s', 1e6],
        ['min', 6e7],
        ['h', 3.6e9],
      ]);

/** In UTC, as the server reads it, and without a time of day at midnight. */
export const moment = (time: string | number) =>
  new Date(time).toISOString().slice(0, -5).replace(/^\+0*/, '').replace('T', ' ').replace(' 00:00:00', '');

export function range({ from, to }: { from: string | null; to: string | null }) {
  if (from && to) return `${moment(from)} → ${moment(to)}`;
  if (to) return `Before ${moment(to)}`;
  return from ? `From ${moment(from)}` : 'Everything';
}

export function ago(time: string | number) {
  const minutes = (new Date(time).getTime() - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return 'just now';
  if (Math.abs(minutes) < 60) return relative.format(Math.trunc(minutes), 'minute');
  if (Math.abs(minutes) < 48 * 60) return relative.format(Math.trunc(minutes / 60), 'hour');
  return relative.format(Math.round(minutes / (24 * 60)), 'day');
}
