import {
  Activity,
  Box,
  Database,
  FileCode,
  FolderKanban,
  Gauge,
  ListChecks,
  Network,
  Settings,
  SquareTerminal,
  Users,
} from 'lucide-react';
import { useProject } from '../features/projects/useProject';

/** The pages that the user's role opens: the project's, and the server's. */
export function useDestinations() {
  const { name, link, can } = useProject();
  const ofProject = [
    { label: 'Dashboard', icon: Gauge, to: link() },
    { label: 'Query', icon: SquareTerminal, to: link('query') },
    { label: 'Cubes', icon: Box, to: link('cubes') },
    { label: 'Models', icon: Network, to: link('models') },
    { label: 'Sources', icon: Database, to: link('tables') },
    { label: 'Jobs', icon: ListChecks, to: link('jobs') },
    { label: 'Streams', icon: Activity, to: link('streams') },
    ...(can('management') ? [{ label: 'Definitions', icon: FileCode, to: link('yaml') }] : []),
    ...(can('admin') ? [{ label: 'Settings', icon: Settings, to: link('settings') }] : []),
  ];
  const ofServer = [
    { label: 'Projects', icon: FolderKanban, to: '/projects' },
    ...(can('system') ? [{ label: 'Users', icon: Users, to: '/users' }] : []),
  ];
  return { ofProject: name ? ofProject : [], ofServer };
}
