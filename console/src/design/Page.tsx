import { Anchor, Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router-dom';
import classes from './design.module.css';

interface PageProps {
  title: string;
  parent?: { label: string; to: string };
  badge?: ReactNode;
  summary?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, badge, summary, actions, children }: PageProps) {
  useDocumentTitle(`${title} · cubit`);
  return (
    <div className={classes.page}>
      <Group justify="space-between" mih={36}>
        <div>
          <Group gap={10}>
            {parent && (
              <Text fz="h1" lh={1.3} c="dimmed">
                <Anchor component={Link} to={parent.to} c="dimmed" mr={10}>
                  {parent.label}
                </Anchor>
                /
              </Text>
            )}
            <Title>{title}</Title>
            {badge}
          </Group>
          {summary && (
            <Box c="dimmed" mt={2}>
              {summary}
            </Box>
          )}
        </div>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </div>
  );
}

interface PanelProps {
  title?: string;
  hint?: ReactNode;
  actions?: ReactNode;
  /** Lets a table or a diagram reach the edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Panel({ title, hint, actions, flush, children }: PanelProps) {
  return (
    <section className={classes.panel} aria-label={title}>
      {title && (
        <Group justify="space-between" align="flex-start" px="md" pt={14} pb={flush ? 6 : 0}>
          <Box flex="1 1 200px">
            <Title order={2}>{title}</Title>
            {hint && (
              <Box fz="xs" c="dimmed">
                {hint}
              </Box>
            )}
          </Box>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
      )}
      {flush ? (
        children
      ) : (
        <Stack p="md" gap="sm">
          {children}
        </Stack>
      )}
    </section>
  );
}

export function Stats({ children }: { children: ReactNode }) {
  return <dl className={`${classes.panel} ${classes.stats}`}>{children}</dl>;
}

export function Stat({ label, value, note }: { label: string; value: ReactNode; note?: ReactNode }) {
  return (
    <div className={classes.stat}>
      <dt>{label}</dt>
      <dd>
        {value}
        <small>{note}</small>
      </dd>
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <Stack align="center" gap={6} px="md" py={48} ta="center">
      <div className={classes.emblem}>
        <Icon size={22} />
      </div>
      <Text fw={620} mt={6}>
        {title}
      </Text>
      <Text size="sm" c="dimmed" maw={460}>
        {children}
      </Text>
      {action && (
        <Group mt="sm" gap="xs">
          {action}
        </Group>
      )}
    </Stack>
  );
}
