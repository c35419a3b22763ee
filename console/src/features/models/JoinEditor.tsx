import { Button, Group, Input, Select, SimpleGrid, TextInput } from '@mantine/core';
import { X } from 'lucide-react';
import { useState } from 'react';
import type { JoinDefinition, ModelDefinition } from '../../api/definitions';
import type { Table } from '../../api/tables';
import { IconButton } from '../../design/marks';
import { monospace } from '../../design/theme';
import { AddButton, Item } from '../definitions/Designer';
import type { Draft } from '../definitions/useDraft';
import {
  aliasOf,
  columnsOf,
  conditionOf,
  findColumn,
  guessKey,
  keysOf,
  modelColumns,
  type Key,
  type ModelColumn,
} from './joins';

const choices = {
  type: [
    { value: 'inner', label: 'Inner' },
    { value: 'left', label: 'Left' },
  ],
  history: [
    { value: 'current', label: 'Rebuild segments' },
    { value: 'as_built', label: 'Keep old values' },
  ],
};

function KeyPairs({
  keys,
  others,
  own,
  onChange,
}: {
  keys: Key[];
  others: ModelColumn[];
  own: ModelColumn[];
  onChange: (keys: Key[]) => void;
}) {
  return keys.map((key, index) => {
    const side = (part: keyof Key, label: string, columns: ModelColumn[]) => (
      <Select
        aria-label={label}
        flex={1}
        searchable
        styles={monospace}
        value={key[part].qualified}
        data={[...new Set(columns.map((column) => column.qualified))]}
        onChange={(name) =>
          onChange(keys.with(index, { ...key, [part]: findColumn(columns, name ?? '') ?? key[part] }))
        }
      />
    );
    return (
      <Group key={index} gap="xs" wrap="nowrap">
        {side('foreign', 'Foreign key', others)}={side('primary', 'Primary key', own)}
        {keys.length > 1 && (
          <IconButton icon={X} label="Remove this key" onClick={() => onChange(keys.toSpliced(index, 1))} />
        )}
      </Group>
    );
  });
}

interface Props {
  draft: Draft<ModelDefinition>;
  tables: Table[];
  join: JoinDefinition;
  index: number;
}

export function JoinEditor({ draft, tables, join, index }: Props) {
  const [prefersSql, setPrefersSql] = useState(false);
  const change = (changes: Partial<JoinDefinition>) =>
    draft.edit((model) => model.joins?.splice(index, 1, { ...join, ...changes }));
  const error = (key: string) => draft.errorAt('joins', index, key);
  const others = modelColumns(tables, { ...draft.value, joins: draft.value.joins?.toSpliced(index, 1) });
  const own = columnsOf(tables, join);
  const keys = keysOf([...others, ...own], aliasOf(tables, join), join.condition);

  const chooseTable = (table: string) => {
    const isRepeated = others.some(({ alias }) => alias === aliasOf(tables, { table }));
    const alias = isRepeated ? `${aliasOf(tables, { table })}_${index + 1}` : undefined;
    change({ table, alias, condition: conditionOf(guessKey(others, columnsOf(tables, { table, alias }))) });
  };
  const rename = (alias: string) => {
    const renamed = columnsOf(tables, { ...join, alias });
    const moved = keys?.map((key) => ({ ...key, primary: renamed[own.indexOf(key.primary)] ?? key.primary }));
    change({ alias, condition: moved ? conditionOf(moved) : join.condition });
  };

  return (
    <Item title={`Join ${index + 1}`} onRemove={() => draft.edit((model) => model.joins?.splice(index, 1))}>
      <SimpleGrid cols={{ base: 2, lg: 4 }} spacing="xs">
        <Select
          label="Table"
          searchable
          data={tables.map(({ name }) => name)}
          value={join.table || null}
          error={error('table')}
          onChange={(table) => table && chooseTable(table)}
        />
        <TextInput
          label="Alias"
          placeholder={aliasOf(tables, join)}
          value={join.alias ?? ''}
          error={error('alias')}
          onChange={(event) => rename(event.target.value)}
        />
        <Select
          label="Type"
          data={choices.type}
          value={join.type ?? 'inner'}
          onChange={(type) => type && change({ type })}
        />
        <Select
          label="If a row changes"
          data={choices.history}
          value={join.history ?? 'current'}
          error={error('history')}
          onChange={(history) => change({ history: history === 'as_built' ? history : undefined })}
        />
      </SimpleGrid>
      {keys && !prefersSql ? (
        <>
          <KeyPairs
            keys={keys}
            others={others}
            own={own}
            onChange={(changed) => change({ condition: conditionOf(changed) })}
          />
          {error('condition') && <Input.Error>{error('condition')}</Input.Error>}
          {join.table && (
            <Group gap="xs">
              <AddButton
                onClick={() => change({ condition: conditionOf([...keys, ...guessKey(others, own)]) })}
              >
                Key
              </AddButton>
              <Button variant="default" size="xs" onClick={() => setPrefersSql(true)}>
                Edit as SQL
              </Button>
            </Group>
          )}
        </>
      ) : (
        <TextInput
          label="Condition"
          description="Equalities joined by AND."
          styles={monospace}
          value={join.condition}
          error={error('condition')}
          onFocus={() => setPrefersSql(true)}
          onChange={(event) => change({ condition: event.target.value })}
        />
      )}
      {draft.errorOn('joins', index) && <Input.Error>{draft.errorOn('joins', index)}</Input.Error>}
    </Item>
  );
}
