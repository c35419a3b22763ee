import Big from 'big.js';
import { isNumeric } from '../api/sql';
import type { Cell, Rows } from '../api/tables';

const compare = <Value>(one: Value, other: Value) => Number(one > other) - Number(one < other);

/** Numbers that are equal as doubles may still differ in their last digits. */
function compareNumbers(one: Cell, other: Cell) {
  const rough = compare(Number(one), Number(other));
  return rough !== 0 || one === other || !Number.isFinite(Number(one) + Number(other))
    ? rough
    : Big(String(one)).cmp(String(other));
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
