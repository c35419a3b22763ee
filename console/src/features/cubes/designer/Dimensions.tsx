import {
  Button,
  Group,
  Input,
  NativeSelect,
  TagsInput,
  Text,
  TextInput,
  UnstyledButton,
} from '@mantine/core';
import { ArrowDown, ArrowUp, X } from 'lucide-react';
import { Fragment, useRef, useState, type FormEvent } from 'react';
import { sameName } from '../../../api/sql';
import { IconButton } from '../../../design/marks';
import { Panel } from '../../../design/Page';
import { monospace } from '../../../design/theme';
import { findColumn } from '../../models/joins';
import classes from './Dimensions.module.css';
import {
  addDimension,
  allDimensions,
  removeDimension,
  shortName,
  type Kind,
  type SectionProps,
} from './edits';

function ColumnPicker({ draft, columns }: SectionProps) {
  const chosen = new Set(allDimensions(draft.value).map((text) => findColumn(columns, text)));
  return (
    <div className={classes.picker}>
      {[...new Set(columns.map(({ alias }) => alias))].map((alias) => (
        <Fragment key={alias}>
          <Text size="xs" c="dimmed" truncate>
            {alias}
          </Text>
          <Group gap={5} role="group" aria-label={`Columns of ${alias}`}>
            {columns
              .filter((column) => column.alias === alias)
              .map((column) => (
                <UnstyledButton
                  key={column.name}
                  className={classes.column}
                  title={column.type}
                  aria-pressed={chosen.has(column)}
                  onClick={() =>
                    draft.edit((cube) =>
                      chosen.has(column)
                        ? removeDimension(cube, columns, column.qualified)
                        : addDimension(cube, shortName(columns, column), 'normal'),
                    )
                  }
                >
                  {column.name}
                </UnstyledButton>
              ))}
          </Group>
        </Fragment>
      ))}
    </div>
  );
}

function ExpressionInput({ draft }: Pick<SectionProps, 'draft'>) {
  const [text, setText] = useState('');
  const isNew =
    text.trim() !== '' && !allDimensions(draft.value).some((other) => sameName(other, text.trim()));
  const add = (event: FormEvent) => {
    event.preventDefault();
    draft.edit((cube) => addDimension(cube, text.trim(), 'normal'));
    setText('');
  };
  return (
    <Group component="form" gap="xs" onSubmit={add}>
      <TextInput
        aria-label="A dimension that is an expression"
        placeholder="Or an expression, such as year(dt)"
        size="xs"
        flex={1}
        styles={monospace}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <Button type="submit" variant="default" size="xs" disabled={!isNew}>
        Add dimension
      </Button>
    </Group>
  );
}

export function Dimensions({ draft, columns }: SectionProps) {
  const { dimensions, derived = [], extended = {} } = draft.value;
  const dragged = useRef<number>(null);
  const move = (from: number, to: number) =>
    draft.edit((cube) => cube.dimensions.splice(to, 0, ...cube.dimensions.splice(from, 1)));
  const dragging = (place: number) => ({
    draggable: true,
    onDragStart: () => (dragged.current = place),
    onDragEnd: () => (dragged.current = null),
    onDragOver: (event: FormEvent) => event.preventDefault(),
    onDrop: () => dragged.current !== null && move(dragged.current, place),
  });

  const row = (text: string, kind: Kind, place: number) => {
    const column = findColumn(columns, text);
    const error =
      kind === 'extended'
        ? draft.errorAt('extended', text)
        : draft.errorAt(kind === 'normal' ? 'dimensions' : 'derived', place);
    const isOfLookup = column !== undefined && column.alias !== columns[0]?.alias;
    const changeKind = (wanted: Kind) =>
      draft.edit((cube) => {
        removeDimension(cube, columns, text);
        addDimension(cube, text, wanted);
      });
    return (
      <li key={text} {...(kind === 'normal' && dragging(place))}>
        <Text span size="xs" c="dimmed" ta="right">
          {kind === 'normal' && place + 1}
        </Text>
        <code>{text}</code>
        {kind === 'extended' ? (
          <TagsInput
            aria-label={`Hosts of ${text}`}
            size="xs"
            placeholder="Decided by"
            data={dimensions}
            value={extended[text]}
            onChange={(hosts) => draft.edit((cube) => (cube.extended = { ...extended, [text]: hosts }))}
          />
        ) : (
          <Text span size="xs" c="dimmed">
            {column ? `${column.alias} · ${column.type}` : 'Expression'}
          </Text>
        )}
        <NativeSelect
          aria-label={`Kind of ${text}`}
          size="xs"
          value={kind}
          onChange={(event) => changeKind(event.target.value as Kind)}
          data={[
            { value: 'normal', label: 'Normal' },
            { value: 'derived', label: 'Derived', disabled: !isOfLookup },
            { value: 'extended', label: 'Extended' },
          ]}
        />
        <Group gap={2} justify="flex-end">
          {kind === 'normal' && (
            <>
              <IconButton
                icon={ArrowUp}
                label={`Move ${text} up`}
                disabled={place === 0}
                onClick={() => move(place, place - 1)}
              />
              <IconButton
                icon={ArrowDown}
                label={`Move ${text} down`}
                disabled={place === dimensions.length - 1}
                onClick={() => move(place, place + 1)}
              />
            </>
          )}
          <IconButton
            icon={X}
            label={`Remove ${text}`}
            onClick={() => draft.edit((cube) => removeDimension(cube, columns, text))}
          />
        </Group>
        {error && <Input.Error>{error}</Input.Error>}
      </li>
    );
  };

  return (
    <Panel title="Dimensions" hint="The columns that queries group and filter by.">
      <ColumnPicker draft={draft} columns={columns} />
      <ExpressionInput draft={draft} />
      {allDimensions(draft.value).length > 0 && (
        <>
          <Text size="xs" c="dimmed" mt="xs">
            In key order: drag to the top those that queries filter on most. A derived column is read from its
            lookup, and an extended one is stored beside the dimension that decides it. Neither adds cuboids.
          </Text>
          <ol className={classes.list} aria-label="Dimensions in key order">
            {dimensions.map((text, place) => row(text, 'normal', place))}
            {derived.map((text, place) => row(text, 'derived', place))}
            {Object.keys(extended).map((text, place) => row(text, 'extended', place))}
          </ol>
        </>
      )}
      {draft.errorOn('dimensions') && <Input.Error>{draft.errorOn('dimensions')}</Input.Error>}
    </Panel>
  );
}
