import { AppShell, Burger } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { ModalsProvider } from '@mantine/modals';
import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { Outlet, ScrollRestoration, useLocation } from 'react-router-dom';
import { session } from '../api/session';
import { Loaded } from '../design/feedback';
import { SignIn } from '../features/account/SignIn';
import { SessionContext } from '../features/projects/useProject';
import { Navigation } from './Navigation';
import { Palette } from './Palette';
import classes from './Shell.module.css';

function Frame() {
  const [opened, { toggle, close }] = useDisclosure();
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  useEffect(close, [pathname, close]);
  return (
    <AppShell navbar={{ width: 216, breakpoint: 'sm', collapsed: { mobile: !opened } }}>
      <button className={`${classes.link} ${classes.skip}`} onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <Burger
        opened={opened}
        onClick={toggle}
        hiddenFrom="sm"
        size="sm"
        aria-label="Menu"
        pos="fixed"
        top={4}
        right={4}
        style={{ zIndex: 150 }}
      />
      <AppShell.Navbar className={classes.navbar}>
        <Navigation />
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1} style={{ outline: 'none' }}>
        <Outlet />
      </AppShell.Main>
      <Palette />
      <ScrollRestoration getKey={(location) => location.pathname} />
    </AppShell>
  );
}

/** Signing in keeps the address, so a shared link leads where it should. */
export function Shell() {
  const query = useQuery(session);
  if (query.data === undefined) return <Loaded query={query}>{() => null}</Loaded>;
  if (query.data === null) return <SignIn />;
  return (
    <SessionContext value={query.data}>
      <ModalsProvider>
        <Frame />
      </ModalsProvider>
    </SessionContext>
  );
}
