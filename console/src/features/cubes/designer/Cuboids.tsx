import { Group, SimpleGrid, TagsInput, TextInput } from '@mantine/core';
import { X } from 'lucide-react';
import type { AggregationGroup } from '../../../api/definitions';
import { IconButton } from '../../../design/marks';
import { Panel } from '../../../design/Page';
import { AddButton, Item } from '../../definitions/Designer';
import type { SectionProps } from './edits';

interface ListsProps {
  noun: string;
  hint: string;
  lists?: string[][];
  choices: string[];
  errorAt: (index: number) => string | undefined;
  onChange: (lists: string[][]) => void;
}

/** Lists of dimensions, each in the order in which it was picked. */
function Lists({ noun, hint, lists = [], choices, errorAt, onChange }: ListsProps) {
  return lists.map((list, index) => (
    <Group key={index} gap="xs" align="flex-end" wrap="nowrap">
      <TagsInput
        label={index === 0 && `${noun}: ${hint}`}
        aria-label={`${noun} ${index + 1}`}
        size="xs"
        flex={1}
        data={choices}
        value={list}
        error={errorAt(index)}
        onChange={(changed) => onChange(lists.with(index, changed))}
      />
      <IconButton
        icon={X}
        label={`Remove ${noun.toLowerCase()} ${index + 1}`}
        onClick={() => onChange(lists.toSpliced(index, 1))}
      />
    </Group>
  ));
}

function GroupEditor({
  draft,
  group,
  index,
}: Pick<SectionProps, 'draft'> & { group: AggregationGroup; index: number }) {
  const change = (changes: Partial<AggregationGroup>) =>
    draft.edit((cube) => cube.aggregation_groups?.splice(index, 1, { ...group, ...changes }));
  const error = (...keys: (string | number)[]) => draft.errorAt('aggregation_groups', index, ...keys);
  const choices = [...new Set(group.includes)];
  return (
    <Item
      title={`Group ${index + 1}`}
      onRemove={() => draft.edit((cube) => cube.aggregation_groups?.splice(index, 1))}
    >
      <TagsInput
        label="Includes"
        size="xs"
        data={[...new Set(draft.value.dimensions)]}
        value={group.includes}
        error={error('includes') ?? draft.errorOn('aggregation_groups', index)}
        onChange={(includes) => change({ includes })}
      />
      <SimpleGrid cols={2} spacing="xs">
        <TagsInput
          label="Mandatory: in every cuboid"
          size="xs"
          data={choices}
          value={group.mandatory ?? []}
          error={error('mandatory')}
          onChange={(mandatory) => change({ mandatory })}
        />
        <TextInput
          label="Most dimensions in a cuboid"
          size="xs"
          inputMode="numeric"
          placeholder="No limit"
          value={group.dim_cap ?? ''}
          error={error('dim_cap')}
          onChange={(event) => change({ dim_cap: event.target.value })}
        />
      </SimpleGrid>
      <Lists
        noun="Hierarchy"
        hint="a level only with those before it"
        lists={group.hierarchies}
        choices={choices}
        errorAt={(place) => error('hierarchies', place)}
        onChange={(hierarchies) => change({ hierarchies })}
      />
      <Lists
        noun="Joint"
        hint="all of these or none"
        lists={group.joints}
        choices={choices}
        errorAt={(place) => error('joints', place)}
        onChange={(joints) => change({ joints })}
      />
      <Group gap="xs">
        <AddButton onClick={() => change({ hierarchies: [...(group.hierarchies ?? []), []] })}>
          Hierarchy
        </AddButton>
        <AddButton onClick={() => change({ joints: [...(group.joints ?? []), []] })}>Joint</AddButton>
      </Group>
    </Item>
  );
}

export function Cuboids({ draft }: Pick<SectionProps, 'draft'>) {
  const { dimensions, aggregation_groups: groups = [], cuboids = [] } = draft.value;
  return (
    <Panel
      title="Cuboids"
      hint="They decide speed and size, never the answer. Add nothing here, and the planner chooses them at the first build."
    >
      {groups.map((group, index) => (
        <GroupEditor key={index} draft={draft} group={group} index={index} />
      ))}
      <Lists
        noun="Listed cuboid"
        hint="always built, in this key order"
        lists={cuboids}
        choices={[...new Set(dimensions)]}
        errorAt={(index) => draft.errorAt('cuboids', index)}
        onChange={(lists) => draft.edit((cube) => (cube.cuboids = lists))}
      />
      <Group gap="xs">
        <AddButton
          disabled={dimensions.length === 0}
          onClick={() =>
            draft.edit((cube) => (cube.aggregation_groups ??= []).push({ includes: dimensions }))
          }
        >
          Aggregation group
        </AddButton>
        <AddButton
          disabled={dimensions.length === 0}
          onClick={() => draft.edit((cube) => (cube.cuboids ??= []).push([]))}
        >
          Listed cuboid
        </AddButton>
      </Group>
    </Panel>
  );
}
