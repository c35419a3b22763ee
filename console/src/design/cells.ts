import Big from 'big.js';
import { isNumeric } from '../api/sql';
import type { Cell, Rows } from '../api/tables';

export const compare = <Value>(one: Value, other: Value) => Number(one > other) - Number(one < other);

const infinities: Record<string, number> = { inf: Infinity, '-inf': -Infinity };

/** The nearest double, also for what the server spells as text. */
export const numberOf = (cell: Cell) => (typeof cell === 'string' && infinities[cell]) || Number(cell);

/** As in SQL, NaN is the greatest. Numbers that are equal as doubles may still differ in their last digits. */
function compareNumbers(one: Cell, other: Cell) {
  const [left, right] = [numberOf(one), numberOf(other)];
  const rough = compare(Number.isNaN(left), Number.isNaN(right)) || compare(left, right);
  return rough !== 0 || one === other || !Number.isFinite(left) ? rough : Big(String(one)).cmp(String(other));
}

/** An order for the values of a type, with NULL last. */
export function comparatorOf(type: string, sign = 1) {
  const compareValues = isNumeric(type) ? compareNumbers : compare<Cell>;
  return (one: Cell = null, other: Cell = null) =>
    one === null || other === null ? compare(one === null, other === null) : sign * compareValues(one, other);
}

export function sortRows({ columns, rows }: Rows, column: number, sign: number) {
  const comparator = comparatorOf(columns[column]?.type ?? '', sign);
  return [...rows].sort((one, other) => comparator(one[column], other[column]));
}
