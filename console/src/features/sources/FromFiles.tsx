import { Button, Group, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { useState, type FormEvent } from 'react';
import { Panel } from '../../design/Page';
import { labelHeight, monospace } from '../../design/theme';
import { blamedKey, Inspected, Registration, useInspection } from './Registration';

const options = [
  { key: 'delimiter', label: 'Delimiter', usual: 'detected' },
  { key: 'header', label: 'Has a header', usual: 'true or false' },
  { key: 'encoding', label: 'Encoding', usual: 'utf-8' },
  { key: 'date_format', label: 'Date format', usual: 'dd/MM/yyyy' },
  { key: 'decimal_separator', label: 'Decimal separator', usual: 'detected' },
  { key: 'null_string', label: 'Text for NULL', usual: 'none' },
];

/** The last part of the path that is no pattern, without its extensions. */
const nameIn = (path = '') =>
  path
    .split('/')
    .findLast((part) => /^[^*?[=]+$/.test(part))
    ?.split('.')[0] ?? '';

export function FromFiles() {
  const [values, setValues] = useState<Record<string, string>>({});
  const [previewed, setPreviewed] = useState<Record<string, string> | null>(null);
  const inspection = useInspection(previewed);
  const table = Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ''));
  const blamed = blamedKey(inspection.error, ['path', ...options.map(({ key }) => key)]);
  const field = (key: string) => ({
    value: values[key] ?? '',
    error: blamed === key && inspection.error?.message,
    styles: monospace,
    onChange: (event: { target: { value: string } }) => setValues({ ...values, [key]: event.target.value }),
  });
  const preview = (event: FormEvent) => {
    event.preventDefault();
    if (JSON.stringify(table) === JSON.stringify(previewed)) void inspection.refetch();
    setPreviewed(table);
  };
  return (
    <Stack>
      <Panel>
        <Stack component="form" gap="sm" onSubmit={preview}>
          <Group gap="xs" align="flex-start">
            <TextInput
              label="Path"
              flex={1}
              placeholder="/data/sales/"
              description="A file, a folder or a glob on the server or in S3: Parquet, CSV or JSON, compressed or not."
              {...field('path')}
            />
            <Button
              type="submit"
              variant="default"
              mt={labelHeight}
              disabled={!table.path}
              loading={inspection.isFetching}
            >
              Preview
            </Button>
          </Group>
          <details open={(!!blamed && blamed !== 'path') || undefined}>
            <Text component="summary" size="sm" c="dimmed" w="fit-content" style={{ cursor: 'pointer' }}>
              Options for CSV
            </Text>
            <SimpleGrid cols={{ base: 2, lg: 6 }} spacing="xs" mt="xs">
              {options.map(({ key, label, usual }) => (
                <TextInput key={key} label={label} placeholder={usual} {...field(key)} />
              ))}
            </SimpleGrid>
          </details>
        </Stack>
        <Registration table={table.path ? table : null} suggestion={nameIn(table.path)} />
      </Panel>
      {previewed && inspection.isSuccess && <Inspected table={previewed} />}
    </Stack>
  );
}
