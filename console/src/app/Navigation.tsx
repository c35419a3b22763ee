import {
  Box,
  Group,
  Menu,
  Text,
  UnstyledButton,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { spotlight } from '@mantine/spotlight';
import { useQuery } from '@tanstack/react-query';
import { ChevronsUpDown, CircleUser, KeyRound, LogOut, Moon, Search, Sun } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { Link, NavLink } from 'react-router-dom';
import { refresh } from '../api/client';
import { countActive, jobsApi } from '../api/jobs';
import { signOut } from '../api/session';
import { useAction } from '../design/actions';
import { Status } from '../design/marks';
import { projectLink, useProject, useSession } from '../features/projects/useProject';
import { useDestinations } from './destinations';
import classes from './Shell.module.css';

/** Counts the jobs under way, and brings the page up to date whenever one ends. */
function ActiveJobs({ project }: { project: string }) {
  const { data } = useQuery(jobsApi.list({ project, limit: 0 }));
  const active = countActive(data);
  const ended = data && data.total - active;
  const seen = useRef(ended);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== ended) void refresh();
    seen.current = ended;
  }, [ended]);
  return (
    active > 0 && (
      <Box ml="auto">
        <Status of="running">{active}</Status>
      </Box>
    )
  );
}

function ProjectMenu({ current }: { current: string }) {
  return (
    <Menu width="target">
      <Menu.Target>
        <UnstyledButton className={`${classes.link} ${classes.switcher}`} aria-label={`Project: ${current}`}>
          <Text size="sm" fw={580} truncate flex={1}>
            {current}
          </Text>
          <ChevronsUpDown size={14} />
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown mah="70vh" style={{ overflowY: 'auto' }}>
        {useSession().projects.map(({ name }) => (
          <Menu.Item key={name} component={Link} to={projectLink(name)}>
            {name}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

function UserMenu() {
  const { toggleColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === 'dark';
  const { run } = useAction();
  return (
    <Menu position="top" width="target">
      <Menu.Target>
        <UnstyledButton className={classes.link}>
          <CircleUser size={16} />
          <Text size="sm" truncate>
            {useSession().user}
          </Text>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item component={Link} to="/account" leftSection={<KeyRound size={15} />}>
          Account
        </Menu.Item>
        <Menu.Item onClick={toggleColorScheme} leftSection={isDark ? <Sun size={15} /> : <Moon size={15} />}>
          {isDark ? 'Light theme' : 'Dark theme'}
        </Menu.Item>
        <Menu.Item onClick={() => run(signOut)} leftSection={<LogOut size={15} />}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}

export function Navigation() {
  const project = useProject();
  const { ofProject, ofServer } = useDestinations();
  const item = ({ label, icon: Icon, to }: (typeof ofServer)[number]) => (
    <NavLink key={to} to={to} end={to === project.link()} className={classes.link}>
      <Icon size={16} />
      {label}
      {label === 'Jobs' && <ActiveJobs key={project.name} project={project.name} />}
    </NavLink>
  );
  return (
    <>
      <Group gap={8} px={6}>
        <img src="/logo.svg" alt="" width={24} height={24} />
        <Text fz={18} fw={680} lts="-0.03em">
          cubit
        </Text>
      </Group>
      {project.name && <ProjectMenu current={project.name} />}
      {ofProject.map(item)}
      <Box flex={1} mih={12} />
      <UnstyledButton className={classes.link} onClick={spotlight.open}>
        <Search size={16} />
        Go to…
        <Text span size="xs" c="dimmed" ml="auto">
          Ctrl K
        </Text>
      </UnstyledButton>
      {ofServer.map(item)}
      <UserMenu />
    </>
  );
}
