import { ActionIcon, Anchor, Button, Menu, Tooltip, type ButtonProps } from '@mantine/core';
import { Ellipsis, type LucideIcon } from 'lucide-react';
import type { CSSProperties, ReactNode } from 'react';
import { Link } from 'react-router-dom';
import classes from './design.module.css';
import { ago, capitalized, moment } from './format';
import { toned, type Tone } from './theme';

const tones: Record<string, Tone> = {
  active: 'good',
  cube: 'good',
  finished: 'good',
  ready: 'good',
  building: 'accent',
  lookup: 'accent',
  running: 'accent',
  mixed: 'warn',
  paused: 'warn',
  source: 'warn',
  stale: 'warn',
  error: 'bad',
};

export function Status({ of, tone, children }: { of: string; tone?: Tone; children?: ReactNode }) {
  return (
    <span className={classes.status} style={toned(tone ?? tones[of] ?? 'muted')}>
      {children ?? capitalized(of)}
    </span>
  );
}

export function Tags({ names, none }: { names: string[]; none?: string }) {
  return (
    <span className={classes.tags}>
      {names.length === 0 ? none : names.map((name, index) => <code key={index}>{name}</code>)}
    </span>
  );
}

/** A small bar that follows a figure. */
export function Meter({ value, of }: { value: number; of: number }) {
  return (
    <span className={classes.meter} style={{ '--share': `${(100 * value) / (of || 1)}%` } as CSSProperties} />
  );
}

export function Ago({ time }: { time: string | number | null }) {
  if (time === null) return '–';
  return (
    <time title={`${moment(time)} UTC`} style={{ whiteSpace: 'nowrap' }}>
      {ago(time)}
    </time>
  );
}

export function TextLink({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Anchor component={Link} to={to} fw={550}>
      {children}
    </Anchor>
  );
}

export function LinkButton({ icon: Icon, ...props }: ButtonProps & { to: string; icon?: LucideIcon }) {
  return <Button component={Link} leftSection={Icon && <Icon size={15} />} {...props} />;
}

/** The actions of a page that have no button of their own. */
export function MoreActions({ busy, children }: { busy: boolean; children: ReactNode }) {
  return (
    <Menu>
      <Menu.Target>
        <ActionIcon variant="default" size={36} aria-label="More actions" loading={busy}>
          <Ellipsis size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown miw={180}>{children}</Menu.Dropdown>
    </Menu>
  );
}

interface IconButtonProps {
  icon: LucideIcon;
  label: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon: Icon, label, ...props }: IconButtonProps) {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} size={26} bg={props.disabled ? 'none' : undefined} {...props}>
        <Icon size={15} />
      </ActionIcon>
    </Tooltip>
  );
}
