import { Autocomplete, Button, Group, Select, TextInput } from '@mantine/core';
import { X } from 'lucide-react';
import { useState, type FormEvent } from 'react';
import { isNumeric } from '../../../api/sql';
import { IconButton } from '../../../design/marks';
import { Panel } from '../../../design/Page';
import { monospace } from '../../../design/theme';
import { shortName, type SectionProps } from './edits';

interface Aggregate {
  write: (argument: string, key: string) => string;
  ofNumbers?: boolean;
}

const aggregates: Record<string, Aggregate> = {
  'Sum and average': { write: (x) => `SUM(${x})`, ofNumbers: true },
  Minimum: { write: (x) => `MIN(${x})` },
  Maximum: { write: (x) => `MAX(${x})` },
  'Count of values': { write: (x) => `COUNT(${x})` },
  'Distinct count, exact': { write: (x) => `COUNT(DISTINCT ${x})` },
  'Distinct count, estimated': { write: (x) => `APPROX_COUNT_DISTINCT(${x}, 14)` },
  'Percentiles, estimated': { write: (x) => `PERCENTILE_APPROX(${x}, 0.5, 100)`, ofNumbers: true },
  'Standard deviation': { write: (x) => `STDDEV(${x})`, ofNumbers: true },
  'Top 100': { write: (x, key) => `TOP_N(${x}, ${key}, 100)`, ofNumbers: true },
};

export function Measures({ draft, columns }: SectionProps) {
  const [label, setLabel] = useState('Sum and average');
  const [argument, setArgument] = useState('');
  const [key, setKey] = useState('');
  const aggregate = aggregates[label];
  const needsKey = label === 'Top 100';
  const names = (ofNumbers?: boolean) => [
    ...new Set(
      columns.filter(({ type }) => !ofNumbers || isNumeric(type)).map((column) => shortName(columns, column)),
    ),
  ];
  const add = (event: FormEvent) => {
    event.preventDefault();
    if (aggregate) draft.edit((cube) => (cube.measures ??= []).push(aggregate.write(argument, key)));
    setArgument('');
  };
  return (
    <Panel title="Measures" hint="What is aggregated. COUNT(*) is always kept.">
      {draft.value.measures?.map((measure, index) => (
        <Group key={index} gap="xs" align="flex-start" wrap="nowrap">
          <TextInput
            aria-label={`Measure ${index + 1}`}
            size="xs"
            flex={1}
            styles={monospace}
            value={measure}
            error={draft.errorAt('measures', index)}
            onChange={({ target: { value } }) => draft.edit((cube) => cube.measures?.splice(index, 1, value))}
          />
          <IconButton
            icon={X}
            label={`Remove ${measure}`}
            onClick={() => draft.edit((cube) => cube.measures?.splice(index, 1))}
          />
        </Group>
      ))}
      <Group component="form" gap="xs" onSubmit={add}>
        <Select
          aria-label="Aggregate"
          size="xs"
          w={200}
          data={Object.keys(aggregates)}
          value={label}
          onChange={(value) => value && setLabel(value)}
        />
        <Autocomplete
          aria-label="Column to aggregate"
          placeholder="of a column or an expression"
          size="xs"
          flex={1}
          styles={monospace}
          data={names(aggregate?.ofNumbers)}
          value={argument}
          onChange={setArgument}
        />
        {needsKey && (
          <Autocomplete
            aria-label="Column to rank"
            placeholder="by"
            size="xs"
            styles={monospace}
            data={names()}
            value={key}
            onChange={setKey}
          />
        )}
        <Button type="submit" variant="default" size="xs" disabled={!argument || (needsKey && !key)}>
          Add measure
        </Button>
      </Group>
    </Panel>
  );
}
