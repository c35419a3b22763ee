import { Button, Group, Stack, Text, TextInput } from '@mantine/core';
import { useForm, type UseFormReturnType } from '@mantine/form';
import { modals } from '@mantine/modals';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { failureOf, refresh } from '../api/client';
import { Notice } from './feedback';

export const announce = (message: ReactNode) =>
  notifications.show({ message, color: 'green', role: 'status' });

/** Runs changes, tells of their failure, and brings the page up to date. */
export function useAction() {
  const { mutate, isPending } = useMutation({
    mutationFn: (change: () => Promise<unknown>) => change(),
    onSuccess: () => void refresh(),
    onError: (error) => notifications.show({ message: error.message, color: 'red', autoClose: 12_000 }),
  });
  return { run: mutate, isPending };
}

export const openDialog = (title: string, children: ReactNode, size = 'md') =>
  modals.open({ title, children, size });

interface FormProps<Values> {
  form: UseFormReturnType<Values>;
  submit: (values: Values) => Promise<unknown>;
  label: string;
  /** The field beside which a refusal goes; or for each field, the words that a refusal of it has. */
  blame?: (keyof Values & string) | Partial<Record<keyof Values & string, RegExp>>;
  danger?: boolean;
  /** Makes it part of a page, where it would otherwise close its dialog. */
  inline?: boolean;
  extra?: ReactNode;
  children: ReactNode;
}

export function Form<Values>({
  form,
  submit,
  label,
  blame = {},
  danger,
  inline,
  extra,
  children,
}: FormProps<Values>) {
  const fieldOf = ({ message }: Error) =>
    typeof blame === 'string'
      ? blame
      : Object.entries<RegExp | undefined>(blame).find(([, words]) => words?.test(message))?.[0];
  const { mutate, isPending, error } = useMutation({
    mutationFn: submit,
    onSuccess: () => {
      if (!inline) modals.closeAll();
      void refresh();
    },
    onError: (refusal) => {
      const field = fieldOf(refusal);
      if (field) form.setFieldError(field, refusal.message);
    },
  });
  return (
    <form onSubmit={form.onSubmit((values) => mutate(values))}>
      <Stack gap="sm">
        {children}
        {error && !fieldOf(error) && <Notice tone="bad">{error.message}</Notice>}
        <Group justify={inline ? 'flex-start' : 'flex-end'} gap="xs" mt={4}>
          {extra}
          {!inline && (
            <Button variant="default" onClick={modals.closeAll} data-autofocus={danger || undefined}>
              Cancel
            </Button>
          )}
          <Button type="submit" color={danger ? 'red.9' : undefined} loading={isPending}>
            {label}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

interface Confirmation {
  title: string;
  consequence: ReactNode;
  label: string;
  /** What the user must type, where much would be lost. */
  name?: string;
  isHarmless?: boolean;
  action: () => Promise<unknown>;
}

function ConfirmationForm({ consequence, label, name, isHarmless, action }: Confirmation) {
  const form = useForm({
    initialValues: { typed: '' },
    validate: { typed: (typed) => (name === undefined || typed === name ? null : 'That is not its name.') },
  });
  return (
    <Form form={form} submit={action} label={label} danger={!isHarmless}>
      <Text size="sm" component="div" style={{ whiteSpace: 'pre-wrap' }}>
        {consequence}
      </Text>
      {name !== undefined && (
        <TextInput label={`Type ${name} to confirm`} data-autofocus {...form.getInputProps('typed')} />
      )}
    </Form>
  );
}

export const confirm = (confirmation: Confirmation) =>
  openDialog(confirmation.title, <ConfirmationForm {...confirmation} />);

/** Tries a change, and if the server says that it would lose built data, asks before it insists. */
export async function askingBeforeLoss(change: (force: boolean) => Promise<unknown>) {
  try {
    await change(false);
  } catch (error) {
    const failure = failureOf(error);
    if (failure?.code !== 'needs_force') throw error;
    confirm({
      title: 'Discard built data?',
      consequence: failure.message,
      label: 'Discard and go on',
      action: () => change(true),
    });
  }
}
