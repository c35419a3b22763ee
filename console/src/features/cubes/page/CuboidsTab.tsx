import { SegmentedControl, SimpleGrid, Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Boxes } from 'lucide-react';
import type { Cube } from '../../../api/cubes';
import { plannerApi, type Statistics } from '../../../api/planner';
import { useAddress } from '../../../design/address';
import { DataTable } from '../../../design/DataTable';
import { Loaded, Warnings } from '../../../design/feedback';
import { bytes, count, percent } from '../../../design/format';
import { Meter, Tags } from '../../../design/marks';
import { Empty, Panel } from '../../../design/Page';
import { useProject } from '../../projects/useProject';
import { CuboidTree } from './CuboidTree';

const weights = [
  { value: 'size', label: 'By size' },
  { value: 'hits', label: 'By hits' },
];

function Contents({ statistics }: { statistics: Statistics }) {
  const [{ by }, change] = useAddress({ by: 'size' });
  const { cuboids, measures, dictionaries } = statistics;
  const weight = by === 'hits' ? 'hits' : 'bytes';
  const most = (key: 'bytes' | 'hits') =>
    cuboids.reduce((greatest, cuboid) => Math.max(greatest, cuboid[key]), 0);
  const [mostBytes, mostHits] = [most('bytes'), most('hits')];
  const share = (part: { bytes: number }) => (
    <>
      {bytes(part.bytes)}
      <Meter value={part.bytes} of={statistics.bytes} />
    </>
  );
  return (
    <Stack>
      <Warnings messages={statistics.warnings.map(({ message }) => message)} />
      <Panel
        title="Cuboid tree"
        hint="Each is under the smallest that covers it, and − marks what it leaves out. Colour is its own weight; width includes those below."
        actions={
          <SegmentedControl
            aria-label="Weight"
            data={weights}
            value={by}
            onChange={(value) => change({ by: value })}
          />
        }
      >
        <CuboidTree cuboids={cuboids} weight={weight} />
      </Panel>
      <Panel flush>
        <DataTable
          label="Cuboids"
          rows={cuboids.toSorted((one, other) => other[weight] - one[weight])}
          pageSize={10}
          columns={[
            {
              title: 'Cuboid, in key order',
              cell: (cuboid) => <Tags names={cuboid.dimensions} none="Grand total" />,
            },
            {
              title: 'Rows',
              numeric: true,
              sortBy: (cuboid) => cuboid.rows,
              cell: (cuboid) => count(cuboid.rows),
            },
            {
              title: 'Of its parent’s',
              numeric: true,
              sortBy: (cuboid) => cuboid.shrink ?? 0,
              cell: (cuboid) => percent(cuboid.shrink),
            },
            {
              title: 'Size',
              numeric: true,
              sortBy: (cuboid) => cuboid.bytes,
              cell: (cuboid) => (
                <>
                  {bytes(cuboid.bytes)}
                  <Meter value={cuboid.bytes} of={mostBytes} />
                </>
              ),
            },
            {
              title: 'Hits',
              numeric: true,
              sortBy: (cuboid) => cuboid.hits,
              cell: (cuboid) => (
                <>
                  {count(cuboid.hits)}
                  <Meter value={cuboid.hits} of={mostHits} />
                </>
              ),
            },
          ]}
        />
      </Panel>
      <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
        <Panel title="Keys and measures" flush>
          <DataTable
            label="Keys and measures"
            rows={[{ name: 'Keys', bytes: statistics.key_bytes }, ...measures]}
            pageSize={8}
            columns={[
              { title: 'Part', cell: (part) => part.name },
              { title: 'Size', numeric: true, cell: share },
            ]}
          />
        </Panel>
        <Panel title="Dictionaries" flush>
          <DataTable
            label="Dictionaries"
            rows={dictionaries}
            pageSize={8}
            columns={[
              { title: 'Column', cell: (dictionary) => dictionary.name },
              {
                title: 'Values',
                numeric: true,
                sortBy: (dictionary) => dictionary.values,
                cell: (dictionary) => count(dictionary.values),
              },
              { title: 'Size', numeric: true, sortBy: (dictionary) => dictionary.bytes, cell: share },
            ]}
          />
        </Panel>
      </SimpleGrid>
    </Stack>
  );
}

export function CuboidsTab({ cube }: { cube: Cube }) {
  const query = useQuery({
    ...plannerApi(useProject().name, cube.name).statistics,
    enabled: cube.segments > 0,
  });
  if (cube.segments === 0) {
    return (
      <Panel>
        <Empty icon={Boxes} title="No cuboids yet">
          They appear with the first build.
        </Empty>
      </Panel>
    );
  }
  return <Loaded query={query}>{(statistics) => <Contents statistics={statistics} />}</Loaded>;
}
