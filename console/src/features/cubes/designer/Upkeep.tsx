import { Select, SimpleGrid, TagsInput, TextInput } from '@mantine/core';
import { Panel } from '../../../design/Page';
import type { SectionProps } from './edits';

const settings = [
  { key: 'volatile', label: 'Left unmerged', example: '3d', hint: 'The newest stretch.' },
  {
    key: 'retention',
    label: 'Retention',
    example: '2y',
    hint: 'Segments this far behind the newest are dropped.',
  },
  { key: 'start', label: 'Start', example: '2024-01-01', hint: 'Nothing earlier is built.' },
  {
    key: 'freeze_after',
    label: 'Freeze after',
    example: '90d',
    hint: 'Older segments outlive their source.',
  },
  {
    key: 'schedule',
    label: 'Schedule',
    example: '30 2 * * *',
    hint: 'A crontab line, an interval, or on_change.',
  },
  { key: 'interval', label: 'Build every', example: '5s', hint: 'How often new messages are added.' },
  {
    key: 'autopilot',
    label: 'Autopilot budget',
    example: '2GB',
    hint: 'Re-plans the cuboids as queries change.',
  },
] as const;

const freshness = [
  { value: 'source', label: 'Read from the source' },
  { value: 'built', label: 'Left out' },
];

export function Upkeep({ draft, isStream }: Pick<SectionProps, 'draft'> & { isStream: boolean }) {
  const cube = draft.value;
  const idle: string[] = isStream ? ['volatile', 'start', 'freeze_after', 'schedule'] : ['interval'];
  return (
    <Panel title="Upkeep" hint="All optional. A duration is a number with s, m, h, d, w or y.">
      <SimpleGrid cols={{ base: 1, md: 2, xl: 3 }} spacing="sm">
        <TagsInput
          label="Automatic merge"
          description="Segments merge into these lengths."
          placeholder={cube.auto_merge?.length ? '' : 'such as 7d, 28d'}
          splitChars={[',', ' ']}
          value={cube.auto_merge ?? []}
          error={draft.errorAt('auto_merge')}
          onChange={(lengths) => draft.edit((copy) => (copy.auto_merge = lengths))}
        />
        {settings
          .filter(({ key }) => cube[key] !== undefined || !idle.includes(key))
          .map(({ key, label, example, hint }) => (
            <TextInput
              key={key}
              label={label}
              description={hint}
              placeholder={`such as ${example}`}
              value={cube[key] ?? ''}
              error={draft.errorAt(key)}
              onChange={({ target: { value } }) => draft.edit((copy) => (copy[key] = value))}
            />
          ))}
        <Select
          label="Unbuilt rows"
          description="What queries do with them."
          data={freshness}
          value={cube.freshness ?? 'source'}
          error={draft.errorAt('freshness')}
          onChange={(value) => draft.edit((copy) => (copy.freshness = value === 'built' ? value : undefined))}
        />
      </SimpleGrid>
    </Panel>
  );
}
