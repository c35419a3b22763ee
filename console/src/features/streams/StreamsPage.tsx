import { useQuery } from '@tanstack/react-query';
import { Activity } from 'lucide-react';
import { streamsApi, type Stream } from '../../api/streams';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { count } from '../../design/format';
import { Ago, LinkButton, Status, TextLink } from '../../design/marks';
import { Empty, Page, Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';

function Health({ problem, lag }: Stream) {
  if (problem) return <Status of="error" />;
  return lag === 0 ? <Status of="up to date" tone="good" /> : <Status of="behind" tone="accent" />;
}

export default function StreamsPage() {
  const { name, link, can } = useProject();
  return (
    <Page title="Streams">
      <Panel flush>
        <Loaded query={useQuery(streamsApi(name).list)}>
          {(rows) => (
            <DataTable
              label="Streams"
              rows={rows}
              columns={[
                {
                  title: 'Cube',
                  cell: ({ cube }) => <TextLink to={`${link('cubes', cube)}?tab=stream`}>{cube}</TextLink>,
                },
                { title: 'Status', cell: (stream) => <Health {...stream} /> },
                { title: 'Topic', cell: (stream) => stream.topic },
                {
                  title: 'Lag',
                  numeric: true,
                  sortBy: ({ lag }) => lag ?? 0,
                  cell: ({ lag }) => (lag === null ? '–' : count(lag)),
                },
                { title: 'Messages', numeric: true, cell: (stream) => count(stream.messages) },
                { title: 'Dead letters', numeric: true, cell: (stream) => count(stream.bad_messages) },
                { title: 'Built', cell: (stream) => <Ago time={stream.built} /> },
              ]}
              empty={
                <Empty
                  icon={Activity}
                  title="No streaming cubes"
                  action={
                    can('system') && (
                      <LinkButton to={`${link('new', 'table')}?tab=kafka`}>Register a topic</LinkButton>
                    )
                  }
                >
                  A cube over a Kafka topic is built every few seconds, and counts each message exactly once.
                  Its lag and dead letters show here.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
