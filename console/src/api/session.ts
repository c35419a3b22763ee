import { queryOptions } from '@tanstack/react-query';
import { cache, failureOf, send } from './client';

export const roles = ['query', 'operation', 'management', 'admin'] as const;
export type Role = (typeof roles)[number];

export interface Session {
  user: string;
  system_admin: boolean;
  projects: { name: string; role: Role }[];
}

/** Null when nobody is signed in. */
export const session = queryOptions({
  queryKey: ['session'],
  queryFn: () =>
    send<Session>('GET', '/api/session').catch((error: unknown) => {
      if (failureOf(error)?.code === 'unauthenticated') return null;
      throw error;
    }),
});

export async function signIn(credentials: { user: string; password: string }) {
  const opened = await send<Session>('POST', '/api/session', credentials);
  // The last user of this tab may have seen more.
  cache.removeQueries({ predicate: (query) => query.queryKey[0] !== 'session' });
  cache.setQueryData(session.queryKey, opened);
}

export async function signOut() {
  await send('DELETE', '/api/session');
  sessionStorage.clear();
  location.assign('/');
}
