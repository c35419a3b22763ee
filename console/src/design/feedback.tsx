import { Center, Loader } from '@mantine/core';
import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import classes from './design.module.css';
import { toned, type Tone } from './theme';

const icons = { accent: Info, muted: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  const Icon = icons[tone];
  return (
    <div className={classes.notice} style={toned(tone)} role={tone === 'bad' ? 'alert' : 'note'}>
      <Icon size={16} />
      <div>{children}</div>
    </div>
  );
}

export function Warnings({ messages }: { messages: string[] }) {
  return messages.map((message, index) => (
    <Notice key={index} tone="warn">
      {message}
    </Notice>
  ));
}

export function Spinner() {
  return (
    <Center p={48} role="status" aria-label="Loading">
      <Loader size="sm" />
    </Center>
  );
}

/** Shows a query's data once there is any, and its error if the last attempt failed. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: { data?: Data; error: Error | null };
  children: (data: Data) => ReactNode;
}) {
  return (
    <>
      {query.error && (
        <Center m="md">
          <Notice tone="bad">{query.error.message}</Notice>
        </Center>
      )}
      {query.data !== undefined ? children(query.data) : !query.error && <Spinner />}
    </>
  );
}
