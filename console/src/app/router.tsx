import type { ComponentType } from 'react';
import { createBrowserRouter, type RouteObject } from 'react-router-dom';
import type { Permission } from '../features/projects/useProject';
import { Crash, Guard, Home, NotFound, ProjectGate } from './gates';
import { Shell } from './Shell';

/** A page whose code is fetched when it is first opened. */
function page(
  path: string,
  load: () => Promise<{ default: ComponentType }>,
  needs?: Permission,
): RouteObject {
  return {
    path,
    lazy: async () => {
      const { default: Page } = await load();
      return {
        element: (
          <Guard needs={needs}>
            <Page />
          </Guard>
        ),
      };
    },
  };
}

const modelDesigner = () => import('../features/models/ModelDesigner');
const cubeDesigner = () => import('../features/cubes/designer/CubeDesigner');

const projectPages = [
  page('', () => import('../features/dashboard/DashboardPage')),
  page('query', () => import('../features/workbench/Workbench')),
  page('tables', () => import('../features/sources/SourcesPage')),
  page('tables/:table', () => import('../features/sources/TablePage')),
  page('new/table', () => import('../features/sources/RegisterPage'), 'system'),
  page('models', () => import('../features/models/ModelsPage')),
  page('models/:model', () => import('../features/models/ModelPage')),
  page('models/:model/edit', modelDesigner, 'management'),
  page('new/model', modelDesigner, 'management'),
  page('cubes', () => import('../features/cubes/CubesPage')),
  page('cubes/:cube', () => import('../features/cubes/page/CubePage')),
  page('cubes/:cube/edit', cubeDesigner, 'management'),
  page('new/cube', cubeDesigner, 'management'),
  page('jobs', () => import('../features/jobs/JobsPage')),
  page('jobs/:job', () => import('../features/jobs/JobPage')),
  page('streams', () => import('../features/streams/StreamsPage')),
  page('yaml', () => import('../features/definitions/YamlPage'), 'management'),
  page('settings', () => import('../features/settings/SettingsPage'), 'admin'),
];

export const router = createBrowserRouter([
  {
    element: <Shell />,
    errorElement: <Crash />,
    children: [
      {
        errorElement: <Crash />,
        children: [
          { index: true, element: <Home /> },
          page('projects', () => import('../features/projects/ProjectsPage')),
          page('users', () => import('../features/users/UsersPage'), 'system'),
          page('account', () => import('../features/account/AccountPage')),
          { path: 'p/:project', element: <ProjectGate />, children: projectPages },
          { path: '*', element: <NotFound /> },
        ],
      },
    ],
  },
]);
