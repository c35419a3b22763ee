import Big from 'big.js';
import { isNumeric } from '../../api/sql';
import type { Cell, Column, Rows } from '../../api/tables';
import { comparatorOf, numberOf } from '../../design/cells';

/** In decimal arithmetic, to as many places as the longest value has. */
function sum(values: Cell[]): Cell {
  const places = values.reduce<number>(
    (most, value) => Math.max(most, /\.(\d+)$/.exec(String(value))?.[1]?.length ?? 0),
    0,
  );
  const rough = values.reduce<number>((total, value) => total + numberOf(value), 0);
  if (!Number.isFinite(rough)) return Number.isNaN(rough) ? 'nan' : rough > 0 ? 'inf' : '-inf';
  const total = values.reduce((sofar, value) => sofar.plus(String(value)), Big(0));
  return total.round(places).eq(total) ? total.toFixed(places) : total.toFixed();
}

const first = (sign: number) => (values: Cell[]) => {
  const compare = comparatorOf('DOUBLE', sign);
  return values.reduce((best, value) => (compare(value, best) < 0 ? value : best));
};

/** Each gets at least one value, and no NULL. */
export const summaries = {
  // Only the user knows whether a column adds up, as averages and distinct counts do not.
  Nothing: (values: Cell[]) => (values.length === 1 ? (values[0] ?? null) : `${values.length} rows`),
  Sum: sum,
  Least: first(1),
  Greatest: first(-1),
  Count: (values: Cell[]) => values.length,
};

const maxColumns = 1000;
const maxCells = 2_000_000;

export interface Layout {
  down: number[];
  across?: number;
  value: number;
  summary: keyof typeof summaries;
}

/** Groups rows by some columns, and spreads one value over as many values of another as fit. */
export function pivot({ columns, rows }: Rows, { down, across, value, summary }: Layout) {
  const typeOf = (index = -1) => columns[index]?.type ?? '';
  const headingOf = (row: Cell[]) =>
    across === undefined ? (columns[value]?.name ?? '') : (row[across] ?? null);
  const allHeadings = [...new Set(rows.map(headingOf))].sort(comparatorOf(typeOf(across)));

  const groups = new Map<string, { key: Cell[]; values: Map<Cell, Cell[]> }>();
  for (const row of rows) {
    const key = down.map((index) => row[index] ?? null);
    const id = JSON.stringify(key);
    const group = groups.get(id) ?? { key, values: new Map<Cell, Cell[]>() };
    groups.set(id, group);
    const cell = row[value] ?? null;
    if (cell === null) continue;
    const heading = headingOf(row);
    if (!group.values.get(heading)?.push(cell)) group.values.set(heading, [cell]);
  }

  const headings = allHeadings.slice(0, Math.min(maxColumns, Math.ceil(maxCells / groups.size)));
  const comparators = down.map((index) => comparatorOf(typeOf(index)));
  const sorted = [...groups.values()].sort((one, other) =>
    comparators.reduce((order, compare, place) => order || compare(one.key[place], other.key[place]), 0),
  );
  const type = summary === 'Count' ? 'BIGINT' : typeOf(value);
  return {
    columns: [
      ...down.map((index) => columns[index] as Column),
      ...headings.map((heading) => ({ name: String(heading ?? 'NULL'), type })),
    ],
    rows: sorted.map(({ key, values }) => [
      ...key,
      ...headings.map((heading) => {
        const found = values.get(heading);
        return found ? summaries[summary](found) : null;
      }),
    ]),
    combines: sorted.some(({ values }) => [...values.values()].some((cells) => cells.length > 1)),
    omitted: allHeadings.length - headings.length,
  };
}

/** The columns of a result as choices, and a first guess at their parts: labels come first, figures last. */
export function rolesOf(columns: Column[]) {
  const all = columns.map(({ name, type }, index) => ({
    value: String(index),
    label: name,
    isFigure: isNumeric(type),
  }));
  const choice = ({ value, label }: (typeof all)[number]) => ({ value, label });
  const firstFigure = Math.max(
    all.findLastIndex((column) => !column.isFigure) + 1,
    Math.min(1, all.length - 1),
  );
  const figures = all.filter((column) => column.isFigure);
  const trailing = all.slice(firstFigure);
  return {
    all: all.map(choice),
    figures: figures.map(choice),
    labels: all
      .slice(0, firstFigure)
      .filter((column) => trailing.length > 0 || !column.isFigure)
      .map(({ value }) => value),
    values: (trailing.length > 0 ? trailing : figures).map(({ value }) => value),
  };
}
