import { Button } from '@mantine/core';
import { CircleAlert, Compass, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Navigate, Outlet, useParams, useRouteError } from 'react-router-dom';
import { sameName } from '../api/sql';
import { LinkButton } from '../design/marks';
import { Empty } from '../design/Page';
import { useProject, type Permission } from '../features/projects/useProject';

export function Home() {
  const project = useProject();
  return <Navigate to={project.name ? project.link() : '/projects'} replace />;
}

export function NotFound() {
  return (
    <Empty
      icon={Compass}
      title="Nothing is here"
      action={<LinkButton to="/projects">See your projects</LinkButton>}
    >
      The address is wrong, or it leads to a project in which you have no role.
    </Empty>
  );
}

export function ProjectGate() {
  const { name } = useProject();
  return sameName(name, useParams().project ?? '') ? <Outlet key={name} /> : <NotFound />;
}

/** Spares the user a page on which the server would refuse everything. */
export function Guard({ needs, children }: { needs?: Permission; children: ReactNode }) {
  const project = useProject();
  const parameters = useParams();
  if (needs && !project.can(needs)) {
    return (
      <Empty icon={Lock} title="Your role does not allow this">
        This page is for {needs === 'system' ? 'system admins' : `those with the ${needs} role`}.
      </Empty>
    );
  }
  // Another object's page starts afresh.
  return <div key={JSON.stringify(parameters)}>{children}</div>;
}

export function Crash() {
  const error = useRouteError();
  return (
    <Empty
      icon={CircleAlert}
      title="This page could not be shown"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      If the server was upgraded, reloading is enough. {error instanceof Error && error.message}
    </Empty>
  );
}
