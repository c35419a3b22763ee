import { useQuery } from '@tanstack/react-query';
import { definitionsApi, type Definitions } from '../../api/definitions';
import { sameName } from '../../api/sql';
import { tablesApi, type Table } from '../../api/tables';
import { useProject } from '../projects/useProject';

export interface Catalog {
  stored: Definitions;
  tables: Table[];
}

/** What a designer starts from. It is read afresh, so that a draft never begins with an outdated definition. */
export function useCatalog() {
  const project = useProject().name;
  const stored = useQuery({ ...definitionsApi(project).all, gcTime: 0 });
  const tables = useQuery(tablesApi(project).list);
  return {
    error: stored.error ?? tables.error,
    data: stored.data &&
      tables.data && { stored: stored.data, tables: tables.data.filter(({ kind }) => kind === 'table') },
  };
}

export const named = <Value>(all: Record<string, Value> | undefined, name = '') =>
  Object.entries(all ?? {}).find(([key]) => sameName(key, name))?.[1];
