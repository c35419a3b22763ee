import { useQuery } from '@tanstack/react-query';
import { Box, Plus } from 'lucide-react';
import { listCubes } from '../../api/cubes';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { bytes, compact, count, percent, range } from '../../design/format';
import { Ago, LinkButton, Status, TextLink } from '../../design/marks';
import { Empty, Page, Panel } from '../../design/Page';
import { NextStep } from '../projects/GettingStarted';
import { useProject } from '../projects/useProject';

export default function CubesPage() {
  const { name, link, can } = useProject();
  const cubes = useQuery(listCubes(name));
  return (
    <Page
      title="Cubes"
      actions={
        can('management') &&
        !!cubes.data?.length && (
          <LinkButton to={link('new', 'cube')} icon={Plus}>
            New cube
          </LinkButton>
        )
      }
    >
      <Panel flush>
        <Loaded query={cubes}>
          {(rows) => (
            <DataTable
              label="Cubes"
              rows={rows}
              columns={[
                {
                  title: 'Cube',
                  sortBy: (cube) => cube.name,
                  cell: (cube) => <TextLink to={link('cubes', cube.name)}>{cube.name}</TextLink>,
                },
                {
                  title: 'Status',
                  sortBy: (cube) => cube.status,
                  cell: (cube) => <Status of={cube.status} />,
                },
                { title: 'Model', sortBy: (cube) => cube.model, cell: (cube) => cube.model },
                {
                  title: 'Covers',
                  cell: (cube) => (cube.segments === 0 ? '–' : cube.streaming ? 'A stream' : range(cube)),
                },
                {
                  title: 'Segments',
                  numeric: true,
                  sortBy: (cube) => cube.segments,
                  cell: (cube) => count(cube.segments),
                },
                {
                  title: 'Source rows',
                  numeric: true,
                  sortBy: (cube) => cube.rows,
                  cell: (cube) => compact(cube.rows),
                },
                {
                  title: 'Size',
                  numeric: true,
                  sortBy: (cube) => cube.bytes,
                  cell: (cube) => bytes(cube.bytes),
                },
                {
                  title: 'Expansion',
                  numeric: true,
                  sortBy: (cube) => cube.expansion_rate ?? 0,
                  cell: (cube) => percent(cube.expansion_rate),
                },
                {
                  title: 'Built',
                  sortBy: (cube) => cube.built ?? '',
                  cell: (cube) => <Ago time={cube.built} />,
                },
              ]}
              empty={
                <Empty icon={Box} title="No cubes yet" action={<NextStep />}>
                  A cube aggregates a model ahead of time. Queries get the same answers as from the raw rows,
                  much sooner.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
