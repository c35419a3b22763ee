import { path, projectPath, read, send, withSearch } from './client';
import type { Role } from './session';

export interface Project {
  name: string;
  description: string;
  dialect: 'duckdb' | 'kylin';
  role: Role;
  tables: number;
  models: number;
  cubes: number;
}

export interface Subject {
  type: 'user' | 'group';
  name: string;
}

export interface Restriction {
  hidden: boolean;
  hidden_columns: string[];
  rows: string | null;
}

export type Rule = Subject & Restriction & { table: string; fault: string | null };

export const projectsApi = {
  list: read<Project[]>('/api/projects'),
  create: (project: { name: string; description: string; dialect: string }) =>
    send<Project>('POST', '/api/projects', project),
};

export function projectApi(project: string) {
  const base = projectPath(project);
  const grant = (to: Subject) => base + path`/grants/${to.type}/${to.name}`;
  const rule = (to: Subject, table: string) => base + path`/rules/${to.type}/${to.name}/${table}`;
  return {
    details: read<Project>(base),
    describe: (description: string) => send('PATCH', base, { description }),
    drop: () => send('DELETE', withSearch(base, { force: true })),
    subjects: read<Subject[]>(`${base}/subjects`),
    grants: read<(Subject & { role: Role })[]>(`${base}/grants`),
    grant: (to: Subject, role: string) => send('PUT', grant(to), { role }),
    revoke: (to: Subject) => send('DELETE', grant(to)),
    rules: read<Rule[]>(`${base}/rules`),
    setRule: (to: Subject, table: string, restriction: Restriction) =>
      send('PUT', rule(to, table), restriction),
    liftRule: (to: Subject, table: string) => send('DELETE', rule(to, table)),
    missPolicy: read<{ allowed: boolean; max_bytes: number }>(`${base}/miss_policy`),
    setMissPolicy: (policy: { allowed: boolean; max_bytes: string }) =>
      send('PUT', `${base}/miss_policy`, policy),
  };
}
