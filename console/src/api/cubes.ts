import { path, projectPath, read, send, withSearch } from './client';
import type { Job } from './jobs';
import type { Column } from './tables';

/** Null is an open end. */
export interface Range {
  from: string | null;
  to: string | null;
}

export interface Cube extends Range {
  name: string;
  description: string;
  model: string;
  status: 'ready' | 'empty' | 'disabled';
  enabled: boolean;
  partitioned: boolean;
  streaming: boolean;
  cuboids: number;
  segments: number;
  rows: number;
  bytes: number;
  input_bytes: number;
  expansion_rate: number | null;
  built: string | null;
  dimensions: Column[];
  derived: Column[];
  measures: string[];
}

export interface Segment extends Range {
  name: string;
  status: string;
  rows: number;
  cells: number;
  bytes: number;
  built: string | null;
  job: number | null;
  stale: string | null;
  frozen: boolean;
}

export interface Segments {
  segments: Segment[];
  gaps: Range[];
  warnings: string[];
}

export const cubePath = (project: string, cube: string) => projectPath(project) + path`/cubes/${cube}`;

export const listCubes = (project: string) => read<Cube[]>(`${projectPath(project)}/cubes`);

export function cubeApi(project: string, cube: string) {
  const base = cubePath(project, cube);
  return {
    details: read<Cube>(base),
    segments: {
      ...read<Segments>(`${base}/segments`),
      refetchInterval: ({ state }: { state: { data?: Segments } }) =>
        state.data?.segments.some((segment) => segment.job !== null && segment.status !== 'error')
          ? 3000
          : (false as const),
    },
    submit: (kind: 'build' | 'refresh' | 'merge', range: { from?: string; to?: string; force?: boolean }) =>
      send<Job>('POST', `${base}/${kind}`, range),
    deleteRange: (range: { from: string; to: string }) =>
      send('DELETE', withSearch(`${base}/segments`, range)),
    deleteSegment: (name: string) => send('DELETE', base + path`/segments/${name}`),
    setEnabled: (enabled: boolean) => send('POST', `${base}/${enabled ? 'enable' : 'disable'}`),
    clone: (name: string) => send<Cube>('POST', `${base}/clone`, { name }),
    verify: () =>
      send<{ segments: number; problems: string[]; warnings: string[] }>('POST', `${base}/verify`),
    purge: () => send('POST', `${base}/purge`),
    drop: () => send('DELETE', base),
  };
}
