import { Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { streamsApi, type DeadLetter, type Stream } from '../../api/streams';
import { DataTable } from '../../design/DataTable';
import { Loaded, Notice } from '../../design/feedback';
import { count, counted, duration, percent } from '../../design/format';
import { Ago, Meter } from '../../design/marks';
import { Panel, Stat, Stats } from '../../design/Page';
import { useProject } from '../projects/useProject';

export function DeadLetters({ letters }: { letters: DeadLetter[] }) {
  return (
    <DataTable
      label="Dead letters"
      rows={letters}
      pageSize={10}
      empty="No message has been left out."
      columns={[
        { title: 'Sent', cell: (letter) => <Ago time={letter.timestamp} /> },
        { title: 'Partition', numeric: true, cell: (letter) => letter.partition },
        { title: 'Offset', numeric: true, cell: (letter) => letter.offset },
        { title: 'Reason', width: '35%', cell: (letter) => letter.reason },
        {
          title: 'Message',
          width: '40%',
          cell: ({ message }) => (
            <Text ff="monospace" size="xs" lineClamp={4} style={{ overflowWrap: 'anywhere' }}>
              {message}
            </Text>
          ),
        },
      ]}
    />
  );
}

function Lag({ stream }: { stream: Stream }) {
  const worst = stream.partitions.reduce((most, { lag }) => Math.max(most, lag), 0);
  return (
    <>
      {stream.problem && <Notice tone="bad">{stream.problem}</Notice>}
      {stream.lost_offsets > 0 && (
        <Notice tone="warn">
          The topic lost {counted(stream.lost_offsets, 'offset')} before they were read.
        </Notice>
      )}
      <Stats>
        <Stat
          label="Lag"
          value={stream.lag === null ? '–' : count(stream.lag)}
          note="offsets not yet built"
        />
        <Stat label="Messages" value={count(stream.messages)} note={`from ${stream.topic}`} />
        <Stat
          label="Dead letters"
          value={count(stream.bad_messages)}
          note={stream.messages > 0 && `${percent(stream.bad_messages / stream.messages)} of the messages`}
        />
        <Stat
          label="Built every"
          value={stream.interval_ms === null ? 'on request' : duration(stream.interval_ms * 1000)}
        />
      </Stats>
      <Panel title="Partitions" flush>
        <DataTable
          label="Partitions"
          rows={stream.partitions}
          pageSize={8}
          empty="None is known."
          columns={[
            { title: 'Partition', cell: ({ partition }) => partition },
            { title: 'Built up to', numeric: true, cell: ({ built }) => count(built) },
            { title: 'Topic’s end', numeric: true, cell: ({ end }) => count(end) },
            {
              title: 'Lag',
              numeric: true,
              sortBy: ({ lag }) => lag,
              cell: ({ lag }) => (
                <>
                  {count(lag)}
                  <Meter value={lag} of={worst} />
                </>
              ),
            },
          ]}
        />
      </Panel>
    </>
  );
}

export function StreamDetails({ cube }: { cube: string }) {
  const project = useProject();
  const api = streamsApi(project.name);
  const letters = useQuery({ ...api.deadLetters(cube), enabled: project.can('operation') });
  return (
    <Stack>
      <Loaded query={useQuery(api.details(cube))}>{(stream) => <Lag stream={stream} />}</Loaded>
      {project.can('operation') && (
        <Panel title="Dead letters" hint="The newest 1,000 messages that gave no rows." flush>
          <Loaded query={letters}>{(rows) => <DeadLetters letters={rows} />}</Loaded>
        </Panel>
      )}
    </Stack>
  );
}
