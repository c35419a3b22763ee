import { queryOptions } from '@tanstack/react-query';
import { compute, projectPath, read, request, send, withSearch } from './client';
import type { Statistics } from './planner';

// These mirror the YAML of docs/modelling.md. The server gives every value as a string.

export interface JoinDefinition {
  table: string;
  alias?: string;
  type?: string;
  condition: string;
  history?: string;
  kind?: string;
}

export interface ModelDefinition {
  fact: string;
  joins?: JoinDefinition[];
  partition?: { column: string; format?: string; time_column?: string; time_format?: string };
  filter?: string;
}

export interface AggregationGroup {
  includes: string[];
  mandatory?: string[];
  hierarchies?: string[][];
  joints?: string[][];
  dim_cap?: string;
}

export interface CubeDefinition {
  model: string;
  dimensions: string[];
  derived?: string[];
  extended?: Record<string, string[]>;
  measures?: string[];
  aggregation_groups?: AggregationGroup[];
  cuboids?: string[][];
  exclude_cuboids?: string[][];
  auto_merge?: string[];
  volatile?: string;
  retention?: string;
  start?: string;
  interval?: string;
  freeze_after?: string;
  freshness?: string;
  schedule?: string;
  autopilot?: string;
}

export type TableDefinition = Record<string, string | Record<string, string> | undefined>;

export interface Definitions {
  sources?: Record<string, Record<string, string>>;
  tables?: Record<string, TableDefinition>;
  models?: Record<string, ModelDefinition>;
  cubes?: Record<string, CubeDefinition>;
}

export interface Applied {
  changes: string[];
  discards: string[];
  cuboids: Record<string, number>;
  definitions: Definitions;
  yaml: string;
}

export interface Advice {
  yaml: string;
  cubes: string[];
  coverage: number | null;
  queries: { served: boolean; reason: string }[];
}

export function definitionsApi(project: string) {
  const base = projectPath(project);
  const url = `${base}/definitions`;
  const dryRun = withSearch(url, { dry_run: true, force: true });
  return {
    all: read<Definitions>(url),
    yaml: (only: Record<string, string>) =>
      queryOptions({
        queryKey: [url, 'yaml', only],
        queryFn: async () => (await request('GET', withSearch(url, { ...only, format: 'yaml' }))).text(),
      }),
    check: (body: Definitions | string) => compute<Applied>(dryRun, body),
    apply: (body: Definitions | string, force = false) =>
      send<Applied>('POST', withSearch(url, { force }), body),
    estimate: (yaml: string, cube: string) => compute<Statistics>(`${base}/estimate`, { yaml, cube }),
    advise: (
      wishes: { tables: string[]; queries: string; history: boolean; budget?: string },
      signal: AbortSignal,
    ) => send<Advice>('POST', `${base}/advise`, wishes, signal),
  };
}
