import { Spotlight } from '@mantine/spotlight';
import { useQuery } from '@tanstack/react-query';
import { Box, FolderKanban, Network, Search, Table2 } from 'lucide-react';
import { useState } from 'react';
import { useNavigate } from 'react-router-dom';
import { listCubes } from '../api/cubes';
import { tablesApi } from '../api/tables';
import { projectLink, useProject, useSession } from '../features/projects/useProject';
import { useDestinations } from './destinations';

/** Goes to any page, cube, model, table or project by its name. */
export function Palette() {
  const project = useProject();
  const navigate = useNavigate();
  const { ofProject, ofServer } = useDestinations();
  const [isOpen, setOpen] = useState(false);
  const enabled = isOpen && project.name !== '';
  const cubes = useQuery({ ...listCubes(project.name), enabled }).data ?? [];
  const tables = useQuery({ ...tablesApi(project.name).list, enabled }).data ?? [];
  const places = [
    ...ofProject,
    ...ofServer,
    ...cubes.map(({ name }) => ({ label: name, icon: Box, to: project.link('cubes', name) })),
    ...tables.map(({ name, kind }) =>
      kind === 'model'
        ? { label: name, icon: Network, to: project.link('models', name) }
        : { label: name, icon: Table2, to: project.link('tables', name) },
    ),
    ...useSession().projects.map(({ name }) => ({ label: name, icon: FolderKanban, to: projectLink(name) })),
  ];
  return (
    <Spotlight
      actions={places.map(({ label, icon: Icon, to }, index) => ({
        id: String(index),
        label,
        leftSection: <Icon size={16} />,
        onClick: () => navigate(to),
      }))}
      limit={12}
      tagsToIgnore={[]}
      triggerOnContentEditable
      nothingFound="Nothing has that name."
      onSpotlightOpen={() => setOpen(true)}
      onSpotlightClose={() => setOpen(false)}
      searchProps={{
        leftSection: <Search size={18} />,
        placeholder: 'A page, cube, model or table',
        'aria-label': 'Go to',
      }}
    />
  );
}
