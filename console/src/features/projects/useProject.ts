import { createContext, use, useEffect } from 'react';
import { useParams } from 'react-router-dom';
import { roles, type Role, type Session } from '../../api/session';
import { sameName } from '../../api/sql';

export type Permission = Role | 'system';

export const SessionContext = createContext<Session>({ user: '', system_admin: false, projects: [] });

export const useSession = () => use(SessionContext);

export const projectLink = (...segments: (string | number)[]) =>
  `/p/${segments.map(encodeURIComponent).join('/')}`;

/** The project in the address; else the last one visited. Its name is empty if the user has none. */
export function useProject() {
  const session = useSession();
  const wanted = useParams().project ?? localStorage.getItem('project') ?? '';
  const project = session.projects.find((one) => sameName(one.name, wanted)) ?? session.projects[0];
  const name = project?.name ?? '';
  useEffect(() => localStorage.setItem('project', name), [name]);
  return {
    name,
    link: (...segments: (string | number)[]) => projectLink(name, ...segments),
    /** The SQL goes after the `#`, which has no limit on its length and reaches no log. */
    queryLink: (sql: string) => `${projectLink(name, 'query')}#${new URLSearchParams({ sql })}`,
    can: (needed: Permission) =>
      session.system_admin ||
      (needed !== 'system' && !!project && roles.indexOf(project.role) >= roles.indexOf(needed)),
  };
}
