import { path, projectPath, read, send } from './client';

export interface ModelTable {
  table: string;
  alias: string;
  parent: string | null;
  type: string | null;
  keys: { foreign: string[]; primary: string[] }[];
}

export interface Model {
  name: string;
  description: string;
  modified: string | null;
  /** The fact table comes first. */
  tables: ModelTable[];
  filter: string | null;
  partition_columns: string[];
  cubes: string[];
}

export function modelsApi(project: string) {
  const base = `${projectPath(project)}/models`;
  return {
    list: read<Model[]>(base),
    details: (model: string) => read<Model>(base + path`/${model}`),
    drop: (model: string) => send('DELETE', base + path`/${model}`),
  };
}
