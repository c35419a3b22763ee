import { Button, Group, PasswordInput, Select, SimpleGrid, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { definitionsApi } from '../../api/definitions';
import { sourcesApi, type Source } from '../../api/sources';
import { sameName } from '../../api/sql';
import { Form, openDialog } from '../../design/actions';
import { Notice } from '../../design/feedback';
import { labelHeight, monospace } from '../../design/theme';
import { useProject } from '../projects/useProject';

const addresses = {
  database: {
    key: 'url',
    label: 'URL',
    placeholder: 'jdbc:postgresql://host:5432/db',
    description: 'PostgreSQL, MariaDB, MySQL, SQLite, or an ODBC string.',
  },
  kafka: { key: 'kafka', label: 'Brokers', placeholder: 'broker1:9092,broker2:9092' },
  hive: { key: 'hive', label: 'Metastore', placeholder: 'thrift://host:9083' },
};

const linesOf = (text: string) => text.split('\n').filter((line) => line.trim() !== '');

function settingOf(line: string) {
  const [, key = '', value = ''] = /^\s*([^=\s]+)\s*=\s*(.*)$/.exec(line) ?? [];
  return [key, value];
}

export function ConnectionForm({
  kind,
  source,
  onSaved,
}: {
  kind: string;
  source?: Source;
  onSaved?: (name: string) => void;
}) {
  const project = useProject().name;
  const existing = useQuery(sourcesApi(project).list).data ?? [];
  const { key, ...address } = addresses[kind as keyof typeof addresses];
  const { [key]: stored = '', user = '', password = '', ...others } = source?.settings ?? {};
  const form = useForm({
    initialValues: {
      name: source?.name ?? '',
      address: stored,
      user,
      password,
      more: Object.entries(others)
        .map((pair) => pair.join(' = '))
        .join('\n'),
    },
    validate: {
      name: (name) =>
        !source && existing.some((other) => sameName(other.name, name)) ? 'That name is taken.' : null,
      more: (text) =>
        linesOf(text).every((line) => settingOf(line)[0])
          ? null
          : 'Write each as name = value, on a line of its own.',
    },
  });
  const settings = (): Record<string, string> => {
    const { values } = form;
    const named = [
      [key, values.address],
      ['user', values.user],
      ['password', values.password],
    ].filter(([, value]) => value);
    return Object.fromEntries([...named, ...linesOf(values.more).map(settingOf)]);
  };
  const test = useMutation({
    mutationFn: () => sourcesApi(project).test(form.values.name || 'new', settings()),
  });
  const save = ({ name }: typeof form.values) =>
    definitionsApi(project)
      .apply({ sources: { [name]: settings() } })
      .then(() => onSaved?.(name));
  return (
    <Form
      form={form}
      submit={save}
      label="Save connection"
      blame={{ address: /url|broker|address/i }}
      extra={
        kind !== 'kafka' && (
          <Button
            variant="default"
            mr="auto"
            disabled={!form.values.address}
            loading={test.isPending}
            onClick={() => test.mutate()}
          >
            Test
          </Button>
        )
      }
    >
      <TextInput label="Name" required disabled={!!source} data-autofocus {...form.getInputProps('name')} />
      <TextInput {...address} required styles={monospace} {...form.getInputProps('address')} />
      {kind === 'database' && (
        <SimpleGrid cols={2} spacing="xs">
          <TextInput label="User" autoComplete="off" {...form.getInputProps('user')} />
          <PasswordInput
            label="Password"
            autoComplete="new-password"
            description="Or ${NAME}, a variable of the server."
            {...form.getInputProps('password')}
          />
        </SimpleGrid>
      )}
      <Textarea
        label="More settings"
        rows={3}
        styles={monospace}
        placeholder={kind === 'kafka' ? 'security.protocol = SASL_SSL' : 'timeout = 10s'}
        {...form.getInputProps('more')}
      />
      {test.data && <Notice tone="good">Connected to {test.data.connected_to}.</Notice>}
      {test.error && <Notice tone="bad">{test.error.message}</Notice>}
    </Form>
  );
}

interface PickerProps {
  kind: keyof typeof addresses;
  value: string;
  error?: string;
  onChange: (name: string) => void;
}

export function ConnectionPicker({ kind, value, error, onChange }: PickerProps) {
  const sources = useQuery(sourcesApi(useProject().name).list).data ?? [];
  const names = sources.filter((source) => source.kind === kind).map(({ name }) => name);
  return (
    <Group gap="xs" align="flex-start">
      <Select
        label="Connection"
        flex="0 1 360px"
        placeholder={names.length === 0 ? 'None yet' : 'Choose one'}
        data={names}
        value={value || null}
        error={error}
        onChange={(name) => name && onChange(name)}
      />
      <Button
        variant="default"
        mt={labelHeight}
        leftSection={<Plus size={15} />}
        onClick={() => openDialog('New connection', <ConnectionForm kind={kind} onSaved={onChange} />, 'lg')}
      >
        New connection
      </Button>
    </Group>
  );
}
