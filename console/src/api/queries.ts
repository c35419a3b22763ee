import { parse } from 'lossless-json';
import { ApiError, path, projectPath, read, request, send, withSearch } from './client';
import type { Rows } from './tables';

export interface Statement {
  sql: string;
  parameters: string[];
  use_cubes: boolean;
}

export interface Aggregation {
  cube: string | null;
  cuboids: { dimensions: string[]; segments: number; cells: number; cells_read: number }[];
  obstacles: { cube: string; reason: string; remedy: string }[];
}

export interface Report {
  route: 'cube' | 'lookup' | 'source' | 'mixed';
  warnings: string[];
  aggregations: Aggregation[];
}

export type Result = Rows & Report & { truncated: boolean; cached: boolean; elapsed_us: number };

export interface SavedQuery {
  id: string;
  name: string;
  description: string;
  sql: string;
}

export interface PastQuery {
  time: string;
  user: string | null;
  sql: string;
  count: number;
  elapsed_us: number;
  route: string | null;
  reason: string | null;
}

export interface Totals {
  time: string;
  queries: number;
  from_cubes: number;
  from_source: number;
  cached: number;
  failed: number;
  p50_us: number | null;
  p95_us: number | null;
  p99_us: number | null;
}

export interface Dashboard {
  step_seconds: number;
  total: Totals;
  series: Totals[];
}

const maxRows = 500_000;

const keepDigits = (digits: string) => (String(Number(digits)) === digits ? Number(digits) : digits);

/** The server breaks the connection off if a query fails after its first rows. */
function brokenOff(error: unknown): never {
  if (!(error instanceof TypeError)) throw error;
  const message = 'The query failed, or the connection was lost, after the first rows had been sent.';
  throw new ApiError({ code: 'broken_off', message });
}

export function queriesApi(project: string) {
  const base = projectPath(project);
  return {
    run: async (statement: Statement, signal: AbortSignal) => {
      const response = await request(
        'POST',
        '/api/query',
        { project, ...statement, max_rows: maxRows },
        signal,
      );
      return parse(await response.text().catch(brokenOff), null, keepDigits) as Result;
    },
    explain: (statement: Statement, signal: AbortSignal) =>
      send<Report>('POST', '/api/explain', { project, ...statement }, signal),
    csv: async (statement: Statement) =>
      (await request('POST', '/api/query', { project, ...statement, format: 'csv' })).blob().catch(brokenOff),
    saved: read<SavedQuery[]>(withSearch('/api/saved_queries', { project })),
    save: (query: Omit<SavedQuery, 'id'>) => send('POST', '/api/saved_queries', { project, ...query }),
    forget: (id: string) => send('DELETE', path`/api/saved_queries/${id}`),
    history: (search: {
      order: 'newest' | 'slowest' | 'most_missed';
      limit: number;
      period?: string;
      user?: string;
    }) => read<PastQuery[]>(withSearch(`${base}/history`, search)),
    dashboard: (period: string) => read<Dashboard>(withSearch(`${base}/dashboard`, { period })),
    running:
      read<{ id: number; project: string; user: string; sql: string; began: string }[]>(
        '/api/running_queries',
      ),
    stop: (id: number) => send('DELETE', `/api/running_queries/${id}`),
  };
}
