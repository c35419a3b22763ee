import { Button, List, Text } from '@mantine/core';
import { useEffect, useRef, type ReactNode } from 'react';
import { useBeforeUnload, useBlocker } from 'react-router-dom';
import { refresh } from '../../api/client';
import { definitionsApi } from '../../api/definitions';
import { askingBeforeLoss, useAction } from '../../design/actions';
import { Notice, Warnings } from '../../design/feedback';
import { Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';
import type { Check } from './useCheck';

/** Asks before the user leaves unsaved work. Returns a function that waives this. */
function useLeaveGuard(isDirty: boolean) {
  const guards = useRef(isDirty);
  useEffect(() => {
    guards.current = isDirty;
  });
  useBeforeUnload((event) => guards.current && event.preventDefault());
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) =>
      guards.current && currentLocation.pathname !== nextLocation.pathname,
  );
  useEffect(() => {
    if (blocker.state !== 'blocked') return;
    if (window.confirm('Leave without saving your changes?')) setTimeout(blocker.proceed);
    else blocker.reset();
  }, [blocker]);
  return () => (guards.current = false);
}

interface Props {
  check: Check;
  label: string;
  isDirty: boolean;
  /** Why it cannot be saved yet. */
  obstacle?: string;
  onSaved: () => void;
  children?: ReactNode;
}

/** What saving would change and lose, and the button that does it. */
export function Review({ check, label, isDirty, obstacle, onSaved, children }: Props) {
  const api = definitionsApi(useProject().name);
  const { run, isPending } = useAction();
  const waiveGuard = useLeaveGuard(isDirty);
  const { failure, outcome } = check;
  const save = () =>
    askingBeforeLoss(async (force) => {
      await api.apply(check.body ?? '', force);
      await refresh();
      waiveGuard();
      onSaved();
    });
  return (
    <Panel title="Review">
      {children}
      {obstacle && <Notice tone="muted">{obstacle}</Notice>}
      {failure && (
        <Notice tone="bad">
          {failure.line ? `Line ${failure.line}: ` : ''}
          {failure.message}
        </Notice>
      )}
      {outcome?.changes.length === 0 && (
        <Text size="sm" c="dimmed">
          Nothing has changed.
        </Text>
      )}
      {!!outcome?.changes.length && (
        <List size="sm" style={{ overflowWrap: 'anywhere' }}>
          {outcome.changes.map((change, index) => (
            <List.Item key={index}>{change}</List.Item>
          ))}
        </List>
      )}
      <Warnings messages={outcome?.discards ?? []} />
      <Button disabled={!check.isValid || !!obstacle} loading={isPending} onClick={() => run(save)}>
        {label}
      </Button>
    </Panel>
  );
}
