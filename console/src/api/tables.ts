import { compute, path, projectPath, read, send, withSearch } from './client';
import type { Definitions } from './definitions';

export interface Column {
  name: string;
  type: string;
}

/** A number that a double cannot hold digit for digit stays a string. */
export type Cell = string | number | boolean | null;

export interface Rows {
  columns: Column[];
  rows: Cell[][];
}

export interface Table {
  name: string;
  description: string;
  schema: string;
  kind: 'table' | 'view' | 'model';
  origin: string | null;
  columns: Column[];
}

export interface TableStatistics {
  rows: number;
  columns: (Column & { nulls: number; distinct: number; min: string | null; max: string | null })[];
}

export type Inspection = Rows & { statistics: TableStatistics | null };

export function tablesApi(project: string) {
  const base = projectPath(project);
  const one = (table: string) => base + path`/tables/${table}`;
  return {
    list: read<Table[]>(`${base}/tables`),
    details: (table: string) => read<Table>(one(table)),
    preview: (table: string) => compute<Rows>(`${one(table)}/preview`),
    statistics: (table: string) => compute<TableStatistics>(`${one(table)}/statistics`),
    inspect: (body: Definitions, statistics: boolean) =>
      compute<Inspection>(withSearch(`${base}/inspect`, { statistics }), body),
    reload: (table: string, force: boolean) =>
      send<{ changes: string[] }>('POST', withSearch(`${one(table)}/reload`, { force })),
    drop: (table: Table) => send('DELETE', base + path`/${table.kind}s/${table.name}`),
  };
}
