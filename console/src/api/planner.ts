import { compute, read, send, withSearch } from './client';
import { cubePath } from './cubes';
import type { Job } from './jobs';

export interface Cuboid {
  dimensions: string[];
  /** An index into the list, which is depth first. */
  parent: number | null;
  depth: number;
  rows: number;
  bytes: number;
  shrink: number | null;
  pinned: boolean;
  hits: number;
}

export interface Finding {
  code: string;
  message: string;
}

export interface Statistics {
  chosen_by: string;
  estimate: { sampled_rows: number; build_seconds: number; precision: string } | null;
  source_rows: number;
  bytes: number;
  key_bytes: number;
  expansion_rate: number;
  cuboid_count: number;
  cuboids: Cuboid[];
  measures: { name: string; bytes: number }[];
  dictionaries: { name: string; values: number; bytes: number }[];
  warnings: Finding[];
}

export interface Figures {
  cuboids: number;
  rows: number;
  bytes: number;
  query_seconds: number;
}

export interface Forecast {
  budget: number;
  queries: number;
  before: Figures;
  after: Figures;
  build_seconds: number;
  cuboids: Cuboid[];
  added: Cuboid[];
  dropped: Cuboid[];
  warnings: Finding[];
}

export function plannerApi(project: string, cube: string) {
  const base = cubePath(project, cube);
  return {
    statistics: read<Statistics>(`${base}/statistics`),
    forecast: (budget: string) => compute<Forecast>(withSearch(`${base}/forecast`, { budget })),
    optimize: (forecast: Forecast, budget: string) =>
      send<Job>('POST', `${base}/optimize`, {
        budget: budget || undefined,
        cuboids: forecast.cuboids.map((cuboid) => cuboid.dimensions),
      }),
    decisions: read<{ time: string; action: string; reason: string }[]>(`${base}/autopilot`),
  };
}
