import { Box, Group, Stack, Text } from '@mantine/core';
import type { Aggregation, Report, Statement } from '../../api/queries';
import { Warnings } from '../../design/feedback';
import { capitalized, count, counted } from '../../design/format';
import { Status, Tags, TextLink } from '../../design/marks';
import { useProject } from '../projects/useProject';
import classes from './Workbench.module.css';

const routes = {
  cube: 'From a cube',
  mixed: 'Cube and raw rows',
  source: 'From raw rows',
  lookup: 'From lookups',
};

const sentence = (text: string) => text && `${capitalized(text).replace(/\.$/, '')}. `;

function Answer({
  aggregation: { cube, cuboids, obstacles },
  sql,
}: {
  aggregation: Aggregation;
  sql: string;
}) {
  const { link, can } = useProject();
  return (
    <>
      {cube && cuboids.length === 0 && <TextLink to={link('cubes', cube)}>{cube}</TextLink>}
      {cube &&
        cuboids.map((cuboid, index) => (
          <Group key={index} gap="2px 8px">
            <TextLink to={`${link('cubes', cube)}?tab=cuboids`}>{cube}</TextLink>
            <span>cuboid</span>
            <Tags names={cuboid.dimensions} none="of the grand total" />
            <Text span size="sm" c="dimmed">
              {count(cuboid.cells_read)} of {counted(cuboid.cells, 'cell')} read, in{' '}
              {counted(cuboid.segments, 'segment')}
            </Text>
          </Group>
        ))}
      {obstacles.map((obstacle, index) => (
        <div key={index}>
          {obstacle.cube && (
            <>
              <TextLink to={link('cubes', obstacle.cube)}>{obstacle.cube}</TextLink>:{' '}
            </>
          )}
          {sentence(obstacle.reason)}
          <Text span inherit fw={580}>
            {sentence(obstacle.remedy)}
          </Text>
        </div>
      ))}
      {!cube && obstacles.length === 0 && <div>No cube covers these tables.</div>}
      {!cube && can('management') && (
        <TextLink to={`${link('new', 'cube')}#${new URLSearchParams({ sql })}`}>
          Design a cube for this query
        </TextLink>
      )}
    </>
  );
}

/** Which cuboid answered, or why none did and what would help. */
export function Provenance({ report, statement }: { report: Report; statement: Statement }) {
  const { route, aggregations, warnings } = report;
  return (
    <Box
      className={classes.bar}
      component="section"
      aria-label="How it was answered"
      mah="28vh"
      style={{ overflowY: 'auto' }}
    >
      <Group gap="sm" align="flex-start" wrap="nowrap">
        <Status of={route}>{routes[route]}</Status>
        <Stack gap={4} miw={0} align="flex-start">
          {!statement.use_cubes && <div>Cubes are switched off for this query.</div>}
          {statement.use_cubes &&
            aggregations.map((aggregation, index) => (
              <Answer key={index} aggregation={aggregation} sql={statement.sql} />
            ))}
          {statement.use_cubes && aggregations.length === 0 && (
            <div>
              {route === 'source'
                ? 'The query does not aggregate, so no cube can answer it. Cubes answer GROUP BY, DISTINCT and aggregates.'
                : 'It reads no fact rows.'}
            </div>
          )}
          <Warnings messages={warnings} />
        </Stack>
      </Group>
    </Box>
  );
}
