import { Autocomplete, Group, Select, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { useMemo, useState } from 'react';
import { failureOf } from '../../api/client';
import { sourcesApi } from '../../api/sources';
import type { Column } from '../../api/tables';
import { useAddress } from '../../design/address';
import { Notice, Spinner } from '../../design/feedback';
import { IconButton } from '../../design/marks';
import { Panel } from '../../design/Page';
import { monospace } from '../../design/theme';
import { AddButton } from '../definitions/Designer';
import { withoutBlanks } from '../definitions/yaml';
import { useProject } from '../projects/useProject';
import { DeadLetters } from '../streams/StreamDetails';
import { ConnectionPicker } from './ConnectionForm';
import { previewOf, Registration } from './Registration';
import { Preview } from './TableSample';

const parsers = [
  { value: 'json', label: 'JSON' },
  { value: 'delimited', label: 'Delimited text' },
  { value: 'avro', label: 'Avro' },
];

const timeFormats = ['epoch_s', 'epoch_ms', 'epoch_us', 'dd/MM/yyyy HH:mm'];

interface EditorProps {
  columns: Column[];
  errorAt: (...keys: string[]) => string | undefined;
  onChange: (columns: Column[]) => void;
}

function ColumnEditor({ columns, errorAt, onChange }: EditorProps) {
  return (
    <Panel
      title="Columns"
      hint="Suggested from the newest messages. minute_start, hour_start and day_start are filled from the event time."
    >
      <SimpleGrid cols={{ base: 1, md: 2, xl: 3 }} verticalSpacing="xs">
        {columns.map((column, index) => {
          const input = (key: keyof Column) => ({
            'aria-label': `Column ${index + 1}: ${key}`,
            value: column[key],
            onChange: (event: { target: { value: string } }) =>
              onChange(columns.with(index, { ...column, [key]: event.target.value })),
          });
          return (
            <Group key={index} gap={4} wrap="nowrap" align="flex-start">
              <TextInput size="xs" flex={1} styles={monospace} {...input('name')} />
              <TextInput
                size="xs"
                flex={1}
                styles={monospace}
                error={errorAt('columns', column.name)}
                {...input('type')}
              />
              <IconButton
                icon={X}
                label={`Remove ${column.name}`}
                onClick={() => onChange(columns.toSpliced(index, 1))}
              />
            </Group>
          );
        })}
      </SimpleGrid>
      <AddButton onClick={() => onChange([...columns, { name: '', type: 'VARCHAR' }])}>Column</AddButton>
    </Panel>
  );
}

function Topic({ source, topic }: { source: string; topic: string }) {
  const [options, setOptions] = useState({ parser: 'json', timestamp: '', timestamp_format: '', schema: '' });
  const [edited, setEdited] = useState<Column[]>();
  const table = useMemo(() => {
    const columns = Object.fromEntries(
      edited?.filter(({ name }) => name).map(({ name, type }) => [name, type]) ?? [],
    );
    return withoutBlanks({
      source,
      topic,
      ...options,
      schema: options.parser === 'avro' ? options.schema : '',
      columns,
    });
  }, [source, topic, options, edited]);
  const [settled] = useDebouncedValue(table, 500);
  const { data, error } = useQuery({
    ...sourcesApi(useProject().name).previewTopic(previewOf(settled)),
    placeholderData: keepPreviousData,
  });
  const columns = edited ?? data?.message_columns ?? [];
  const errorAt = (...keys: string[]) =>
    failureOf(error)?.field === `/tables/preview/${keys.join('/')}` ? error?.message : undefined;
  const option = (key: keyof typeof options) => ({
    value: options[key],
    error: errorAt(key),
    onChange: (value: string | null) => setOptions({ ...options, [key]: value ?? '' }),
  });
  const declared = Object.fromEntries(data?.message_columns.map(({ name, type }) => [name, type]) ?? []);

  return (
    <>
      <Panel>
        <SimpleGrid cols={{ base: 1, md: 4 }} spacing="xs">
          <Select label="Messages are" data={parsers} {...option('parser')} />
          <Autocomplete
            label="Field with the event time"
            placeholder="Kafka’s timestamp"
            data={[...new Set(columns.map(({ name }) => name))]}
            {...option('timestamp')}
          />
          <Autocomplete
            label="Its format"
            placeholder="Milliseconds or ISO 8601"
            data={timeFormats}
            {...option('timestamp_format')}
          />
          {options.parser === 'avro' && (
            <Autocomplete label="Schema" placeholder="JSON, or a path" {...option('schema')} />
          )}
        </SimpleGrid>
        <Registration
          table={data ? { ...table, columns: edited ? table.columns : declared } : null}
          suggestion={topic}
        />
        {error && <Notice tone="bad">{error.message}</Notice>}
      </Panel>
      {!data && !error ? (
        <Spinner />
      ) : (
        <ColumnEditor columns={columns} errorAt={errorAt} onChange={setEdited} />
      )}
      {data && <Preview data={data} />}
      {!!data?.bad_messages.length && (
        <Panel title="Messages that would be left out" flush>
          <DeadLetters letters={data.bad_messages} />
        </Panel>
      )}
    </>
  );
}

export function FromKafka() {
  const [{ kafka: source, topic }, change] = useAddress({ kafka: '', topic: '' });
  const topics = useQuery({ ...sourcesApi(useProject().name).topics(source), enabled: source !== '' });
  return (
    <Stack>
      <Panel>
        <ConnectionPicker
          kind="kafka"
          value={source}
          error={topics.error?.message}
          onChange={(kafka) => change({ kafka, topic: '' })}
        />
        {topics.isLoading && <Spinner />}
        {topics.data && (
          <Select
            label="Topic"
            maw={360}
            searchable
            data={topics.data.map(({ name }) => name)}
            value={topic || null}
            onChange={(name) => name && change({ topic: name })}
          />
        )}
      </Panel>
      {source && topic && <Topic key={`${source}/${topic}`} source={source} topic={topic} />}
    </Stack>
  );
}
