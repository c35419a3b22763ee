import { QueryClient, queryOptions } from '@tanstack/react-query';

interface Failure {
  code: string;
  message: string;
  /** A JSON Pointer into the definitions that were sent. */
  field?: string;
  line?: number | null;
}

export class ApiError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export const failureOf = (error: unknown) => (error instanceof ApiError ? error.failure : undefined);

export const cache = new QueryClient({
  defaultOptions: {
    queries: { retry: false, staleTime: 2000, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

/** Reads again what is on the screen, apart from what scans a source. */
export const refresh = () => cache.invalidateQueries({ predicate: (query) => !query.meta?.costly });

/** A template tag that escapes each value as one segment of a path. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map(encodeURIComponent));

export const projectPath = (project: string) => path`/api/projects/${project}`;

type Search = Record<string, string | number | boolean | undefined>;

export function withSearch(url: string, search: Search) {
  const given = Object.entries(search).filter(([, value]) => value !== undefined && value !== '');
  const pairs = given.map(([name, value]) => path`${name}=${String(value)}`);
  return pairs.length === 0 ? url : `${url}?${pairs.join('&')}`;
}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** A body that is a string goes as YAML. Throws ApiError unless the server agrees. */
export async function request(method: Method, url: string, body?: object | string, signal?: AbortSignal) {
  const isYaml = typeof body === 'string';
  const response = await fetch(url, {
    method,
    signal,
    headers: body === undefined ? {} : { 'Content-Type': isYaml ? 'application/yaml' : 'application/json' },
    body: isYaml ? body : JSON.stringify(body),
  }).catch((error: unknown) => {
    const message = 'The server does not answer. Check that it is running, and your connection to it.';
    throw signal?.aborted ? error : new ApiError({ code: 'unreachable', message });
  });
  if (response.ok) return response;
  if (response.status === 401 && url !== '/api/session')
    void cache.invalidateQueries({ queryKey: ['session'] });
  const fromProxy = { code: 'unknown', message: `The server answered with status ${response.status}.` };
  throw new ApiError((await response.json().catch(() => fromProxy)) as Failure);
}

export async function send<Reply = unknown>(...call: Parameters<typeof request>) {
  const text = await (await request(...call)).text();
  return (text === '' ? null : JSON.parse(text)) as Reply;
}

export const read = <Reply>(url: string) =>
  queryOptions({ queryKey: [url], queryFn: ({ signal }) => send<Reply>('GET', url, undefined, signal) });

/** As `read`, for what makes the server work hard: it is not repeated unasked. With a body, it is a POST. */
export const compute = <Reply>(url: string, body?: object | string) =>
  queryOptions({
    queryKey: [url, body],
    queryFn: ({ signal }) => send<Reply>(body === undefined ? 'GET' : 'POST', url, body, signal),
    meta: { costly: true },
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
