import type { Table } from './tables';

const reserved = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by case cast
   check collate collation column concurrently constraint create cross default deferrable desc describe distinct do
   else end except false fetch for foreign freeze from full glob group having ilike in initially inner intersect into
   is isnull join lambda lateral leading left like limit natural not notnull null offset on only or order outer
   overlaps pivot pivot_longer pivot_wider placing positional primary qualify references returning right select semi
   show similar some summarize symmetric table tablesample then to trailing true union unique unpack unpivot using
   variadic verbose when where window with`.split(/\s+/),
);

/** A name as SQL has it, in quotes only if it needs them. */
export const identifier = (name: string) =>
  /^[a-z_]\w*$/i.test(name) && !reserved.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`;

/** A table's name without its schema. */
export const localName = (table: Table) =>
  table.name.toLowerCase().startsWith(`${table.schema.toLowerCase()}.`)
    ? table.name.slice(table.schema.length + 1)
    : table.name;

export const tableReference = (table: Table) =>
  localName(table) === table.name
    ? identifier(table.name)
    : `${identifier(table.schema)}.${identifier(localName(table))}`;

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

export const isNumeric = (type: string) =>
  /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))$/.test(type);

export const isTemporal = (type: string) => /^(DATE|TIMESTAMP[\w ]*)$/.test(type);

const quotedOrPlaceholder = /'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\/|\$\$[^]*?\$\$|(\?)|\$(\d{1,3})\b/g;

/** How many values a statement's `?` or `$1` ask for. */
export function countParameters(sql: string) {
  let count = 0;
  for (const [, anonymous, number] of sql.matchAll(quotedOrPlaceholder)) {
    count = anonymous ? count + 1 : Math.max(count, Number(number ?? 0));
  }
  return count;
}
