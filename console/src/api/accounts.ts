import { path, read, send } from './client';

export interface User {
  name: string;
  ldap: boolean;
  system_admin: boolean;
  disabled: boolean;
  groups: string[];
  ldap_groups: string[];
  created: number;
}

export interface Group {
  name: string;
  built_in: boolean;
  members: string[];
}

export interface Token {
  id: string;
  name: string;
  created: number;
  expires: number | null;
}

type UserChange = Partial<User> & { password?: string };

export const usersApi = {
  list: read<User[]>('/api/users'),
  add: (user: UserChange) => send('POST', '/api/users', user),
  change: (name: string, change: UserChange) => send('PUT', path`/api/users/${name}`, change),
  remove: (name: string) => send('DELETE', path`/api/users/${name}`),
};

export const groupsApi = {
  list: read<Group[]>('/api/groups'),
  add: (group: { name: string }) => send('POST', '/api/groups', group),
  remove: (name: string) => send('DELETE', path`/api/groups/${name}`),
};

export const accountApi = {
  me: read<User>('/api/me'),
  changePassword: (body: { password: string; new_password: string }) => send('PUT', '/api/me/password', body),
  tokens: read<Token[]>('/api/me/tokens'),
  addToken: (name: string, lifetime: string) =>
    send<{ token: string }>('POST', '/api/me/tokens', { name, expires_in: lifetime || undefined }),
  revokeToken: (id: string) => send('DELETE', path`/api/me/tokens/${id}`),
};
