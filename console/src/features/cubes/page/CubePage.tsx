import { Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useParams } from 'react-router-dom';
import { cubeApi, type Cube } from '../../../api/cubes';
import { AddressTabs } from '../../../design/address';
import { Loaded } from '../../../design/feedback';
import { ago, bytes, compact, count, counted, percent, range } from '../../../design/format';
import { Status, Tags, TextLink } from '../../../design/marks';
import { Page, Panel, Stat, Stats } from '../../../design/Page';
import { JobTable } from '../../jobs/JobTable';
import { LatestJob } from '../../jobs/LatestJob';
import { useProject } from '../../projects/useProject';
import { StreamDetails } from '../../streams/StreamDetails';
import { CubeActions } from './CubeActions';
import { CuboidsTab } from './CuboidsTab';
import { PlannerTab } from './PlannerTab';
import { SegmentsTab } from './SegmentsTab';

function Outline({ cube }: { cube: Cube }) {
  const names = (columns: Cube['dimensions']) => columns.map(({ name }) => name);
  return (
    <Stack>
      <Panel title="Dimensions" hint="In key order.">
        <Tags names={names(cube.dimensions)} none="None" />
      </Panel>
      {cube.derived.length > 0 && (
        <Panel title="Derived columns" hint="Read from their lookups at query time.">
          <Tags names={names(cube.derived)} />
        </Panel>
      )}
      <Panel title="Measures">
        <Tags names={cube.measures} />
      </Panel>
    </Stack>
  );
}

function Figures({ cube }: { cube: Cube }) {
  return (
    <Stats>
      <Stat label="Size" value={bytes(cube.bytes)} note={counted(cube.cuboids, 'cuboid')} />
      <Stat
        label="Expansion rate"
        value={percent(cube.expansion_rate)}
        note={cube.input_bytes > 0 && `of ${bytes(cube.input_bytes)} read`}
      />
      <Stat
        label="Source rows"
        value={cube.rows > 0 ? compact(cube.rows) : '–'}
        note={counted(cube.dimensions.length + cube.derived.length, 'dimension')}
      />
      <Stat
        label="Segments"
        value={count(cube.segments)}
        note={cube.segments > 0 && !cube.streaming && range(cube)}
      />
      <Stat label="Last built" value={cube.built ? ago(cube.built) : 'never'} />
    </Stats>
  );
}

export default function CubePage() {
  const project = useProject();
  const name = useParams().cube ?? '';
  const query = useQuery(cubeApi(project.name, name).details);
  const { data } = query;
  return (
    <Page
      title={name}
      parent={{ label: 'Cubes', to: project.link('cubes') }}
      badge={data && <Status of={data.status} />}
      actions={data && <CubeActions cube={data} />}
      summary={
        data && (
          <>
            On the model <TextLink to={project.link('models', data.model)}>{data.model}</TextLink>
            {data.description && `. ${data.description}`}
          </>
        )
      }
    >
      <Loaded query={query}>
        {(cube) => (
          <>
            <Figures cube={cube} />
            <LatestJob cube={cube.name} />
            <AddressTabs
              tabs={{
                Segments: <SegmentsTab cube={cube} />,
                Stream: cube.streaming && <StreamDetails cube={cube.name} />,
                Cuboids: <CuboidsTab cube={cube} />,
                Planner: project.can('operation') && <PlannerTab cube={cube} />,
                Jobs: (
                  <Panel flush>
                    <JobTable cube={cube.name} />
                  </Panel>
                ),
                Columns: <Outline cube={cube} />,
              }}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
