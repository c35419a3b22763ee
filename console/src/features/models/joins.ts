import type { JoinDefinition, ModelDefinition } from '../../api/definitions';
import type { ModelTable } from '../../api/models';
import { identifier, localName, sameName } from '../../api/sql';
import type { Table } from '../../api/tables';

export interface ModelColumn {
  alias: string;
  name: string;
  type: string;
  /** As SQL: `alias.name`. */
  qualified: string;
}

export interface Key {
  foreign: ModelColumn;
  primary: ModelColumn;
}

const tableNamed = (tables: Table[], name: string) => tables.find((table) => sameName(table.name, name));

export function aliasOf(tables: Table[], { table, alias }: { table: string; alias?: string }) {
  const found = tableNamed(tables, table);
  return alias || (found ? localName(found) : table);
}

export function columnsOf(tables: Table[], member: { table: string; alias?: string }): ModelColumn[] {
  const alias = aliasOf(tables, member);
  const columns = tableNamed(tables, member.table)?.columns ?? [];
  return columns.map((column) => ({
    ...column,
    alias,
    qualified: `${identifier(alias)}.${identifier(column.name)}`,
  }));
}

export const modelColumns = (tables: Table[], model: ModelDefinition) =>
  [{ table: model.fact }, ...(model.joins ?? [])].flatMap((member) => columnsOf(tables, member));

/** The column that some SQL names, if it is no more than that. */
export function findColumn(columns: ModelColumn[], sql: string) {
  const wanted = sql.trim().replaceAll('"', '');
  return columns.find(({ alias, name }) => sameName(`${alias}.${name}`, wanted) || sameName(name, wanted));
}

/** A join's pairs of columns; or null if its condition has more to it. */
export function keysOf(columns: ModelColumn[], alias: string, condition: string): Key[] | null {
  const keys: Key[] = [];
  for (const equality of condition.split(/\s+AND\s+/i).filter(Boolean)) {
    const [left, right, more] = equality.split('=').map((side) => findColumn(columns, side) ?? null);
    if (!left || !right || more !== undefined) return null;
    keys.push(
      sameName(left.alias, alias) ? { foreign: right, primary: left } : { foreign: left, primary: right },
    );
  }
  return keys;
}

export const conditionOf = (keys: Key[]) =>
  keys.map((key) => `${key.foreign.qualified} = ${key.primary.qualified}`).join(' AND ');

/** The likeliest key by the columns' names, such as `shop_id` for `shops.id`; else any two of one type. */
export function guessKey(others: ModelColumn[], own: ModelColumn[]): Key[] {
  let best: { key: Key; score: number } | undefined;
  for (const [place, primary] of own.entries()) {
    const stem = primary.alias.toLowerCase().replace(/(ies|es|s|y|e)$/, '');
    for (const foreign of others) {
      const name = foreign.name.toLowerCase();
      const isNamedAfter = name.startsWith(stem) && name.endsWith(primary.name.toLowerCase());
      const isNamesake = sameName(name, primary.name) && name !== 'id';
      const score =
        8 * Number(isNamedAfter) +
        4 * Number(isNamesake) +
        2 * Number(foreign.type === primary.type) +
        Number(place === 0);
      if (!best || score > best.score) best = { key: { foreign, primary }, score };
    }
  }
  return best ? [best.key] : [];
}

/** A draft as the diagram takes it. */
export function treeOf(tables: Table[], model: ModelDefinition): ModelTable[] {
  const columns = modelColumns(tables, model);
  const fact = aliasOf(tables, { table: model.fact });
  const node = (join: JoinDefinition): ModelTable => {
    const alias = aliasOf(tables, join);
    const keys = keysOf(columns, alias, join.condition ?? '') ?? [];
    return {
      table: join.table,
      alias,
      parent: keys[0]?.foreign.alias ?? fact,
      type: join.type ?? 'inner',
      keys: keys.map((key) => ({ foreign: [key.foreign.name], primary: [key.primary.name] })),
    };
  };
  return [
    { table: model.fact, alias: fact, parent: null, type: null, keys: [] },
    ...(model.joins ?? []).filter((join) => join.table).map(node),
  ];
}
