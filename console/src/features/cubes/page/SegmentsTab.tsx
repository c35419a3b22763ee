import { CloseButton, Group, Stack, Text, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Hammer, Trash2 } from 'lucide-react';
import { cubeApi, type Cube, type Segment, type Segments } from '../../../api/cubes';
import { confirm } from '../../../design/actions';
import { useAddress } from '../../../design/address';
import { DataTable } from '../../../design/DataTable';
import { Loaded, Warnings } from '../../../design/feedback';
import { bytes, capitalized, count, counted, moment, range } from '../../../design/format';
import { Ago, IconButton, Status } from '../../../design/marks';
import { Empty, Panel } from '../../../design/Page';
import { useProject } from '../../projects/useProject';
import { RangeActions } from './RangeActions';
import { contains, overlaps, parseTime, spanOf, stateOf, type Span } from './spans';
import { Timeline } from './Timeline';

function SegmentTable({ cube, segments }: { cube: Cube; segments: Segment[] }) {
  const project = useProject();
  const titleOf = (segment: Segment) =>
    cube.streaming ? `Offsets ${segment.name.replace('_', ' → ')}` : range(segment);
  const remove = (segment: Segment) =>
    confirm({
      title: 'Delete this segment?',
      consequence: `${titleOf(segment)}, with ${counted(segment.rows, 'source row')}. Only what the source still has can be built again.`,
      label: 'Delete',
      action: () => cubeApi(project.name, cube.name).deleteSegment(segment.name),
    });
  return (
    <DataTable
      label="Segments"
      rows={segments.toReversed()}
      pageSize={15}
      empty="No segment is in this range."
      columns={[
        {
          title: cube.streaming ? 'Range' : 'Range (UTC)',
          sortBy: (segment) => segment.from ?? '',
          cell: titleOf,
        },
        {
          title: 'Status',
          sortBy: (segment) => Number(stateOf(segment) === 'ready'),
          cell: (segment) => (
            <Group gap="xs">
              <Status of={stateOf(segment)} />
              {segment.stale && (
                <Text size="xs" c="dimmed" maw={380} truncate title={segment.stale}>
                  {capitalized(segment.stale)}
                </Text>
              )}
            </Group>
          ),
        },
        {
          title: 'Source rows',
          numeric: true,
          sortBy: (segment) => segment.rows,
          cell: (segment) => segment.job === null && count(segment.rows),
        },
        {
          title: 'Cells',
          numeric: true,
          sortBy: (segment) => segment.cells,
          cell: (segment) => segment.job === null && count(segment.cells),
        },
        {
          title: 'Size',
          numeric: true,
          sortBy: (segment) => segment.bytes,
          cell: (segment) => segment.job === null && bytes(segment.bytes),
        },
        {
          title: 'Built',
          sortBy: (segment) => segment.built ?? '',
          cell: (segment) => <Ago time={segment.built} />,
        },
        project.can('operation') && {
          cell: (segment) =>
            segment.job === null && (
              <IconButton
                icon={Trash2}
                label={`Delete ${titleOf(segment)}`}
                onClick={() => remove(segment)}
              />
            ),
        },
      ]}
    />
  );
}

function Contents({ cube, segments, gaps, warnings }: Segments & { cube: Cube }) {
  const canBuild = useProject().can('operation');
  const [typed, setTyped] = useAddress({ from: '', to: '' });
  const span = { start: parseTime(typed.from, -Infinity), end: parseTime(typed.to, Infinity) };
  const isRange = span.start < span.end;
  const isChosen = typed.from !== '' || typed.to !== '';
  const touched = segments.filter((segment) => !isRange || overlaps(span, spanOf(segment)));
  const built = touched.filter((segment) => segment.job === null);
  const byTime = cube.partitioned && !cube.streaming;

  const textOf = (time: number) => (Number.isFinite(time) ? moment(time) : '');
  const select = ({ start, end }: Span) => setTyped({ from: textOf(start), to: textOf(end) });
  const field = (key: 'from' | 'to', label: string, time: number, placeholder: string) => (
    <TextInput
      aria-label={label}
      w={218}
      leftSection={
        <Text size="xs" c="dimmed">
          {label}
        </Text>
      }
      leftSectionWidth={48}
      leftSectionPointerEvents="none"
      placeholder={placeholder}
      value={typed[key]}
      error={
        Number.isNaN(time)
          ? 'Write it like 2024-01-31.'
          : key === 'to' && span.start >= time && 'It must be after the start.'
      }
      onChange={(event) => setTyped({ [key]: event.target.value })}
    />
  );

  return (
    <Stack>
      <Warnings messages={warnings} />
      {(byTime || canBuild) && (
        <Panel>
          {segments.length === 0 ? (
            <Empty icon={Hammer} title="Nothing is built yet">
              {canBuild &&
                (byTime
                  ? 'Build everything, or give a range to begin with. '
                  : 'Build it to make queries fast. ')}
              {!cube.streaming && 'Until then, queries read the raw rows.'}
            </Empty>
          ) : (
            byTime && (
              <Timeline
                segments={segments}
                gaps={gaps}
                selection={isRange && isChosen ? span : null}
                onSelect={select}
              />
            )
          )}
          <Group justify="space-between" align="flex-start">
            {byTime && (
              <Group gap="xs" align="flex-start">
                {field('from', 'From', span.start, 'the beginning')}
                {field('to', 'To', span.end, 'the end')}
                <Group gap={4} h={36} fz="xs" c="dimmed">
                  {isChosen
                    ? isRange && counted(built.length, 'segment')
                    : segments.length > 0 && 'Or drag to select.'}
                  {isChosen && (
                    <CloseButton
                      size="sm"
                      aria-label="Clear the range"
                      onClick={() => setTyped({ from: '', to: '' })}
                    />
                  )}
                </Group>
              </Group>
            )}
            {canBuild && (
              <RangeActions
                cube={cube}
                range={isRange ? { from: textOf(span.start), to: textOf(span.end) } : null}
                touched={built}
                inside={built.filter((segment) => contains(span, spanOf(segment)))}
              />
            )}
          </Group>
        </Panel>
      )}
      {segments.length > 0 && (
        <Panel flush>
          <SegmentTable cube={cube} segments={touched} />
        </Panel>
      )}
    </Stack>
  );
}

export function SegmentsTab({ cube }: { cube: Cube }) {
  const query = useQuery(cubeApi(useProject().name, cube.name).segments);
  return <Loaded query={query}>{(listing) => <Contents cube={cube} {...listing} />}</Loaded>;
}
