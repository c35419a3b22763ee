import { Divider, Group, Loader, SimpleGrid, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { definitionsApi } from '../../../api/definitions';
import { Warnings } from '../../../design/feedback';
import { bytes, compact, count, duration, percent } from '../../../design/format';
import { named } from '../../definitions/useCatalog';
import { useProject } from '../../projects/useProject';
import type { SectionProps } from './edits';

/** The cuboids are counted at once. The size needs a sample of the source, so it waits for a pause in the editing. */
export function Estimate({ draft }: Pick<SectionProps, 'draft'>) {
  const { outcome } = draft.check;
  const [yaml] = useDebouncedValue(outcome?.yaml, 400);
  const query = useQuery({
    ...definitionsApi(useProject().name).estimate(yaml ?? '', draft.name),
    enabled: yaml !== undefined && yaml === outcome?.yaml && draft.check.isValid,
    placeholderData: keepPreviousData,
  });
  const estimate = outcome && query.data;
  const isBehind = !!outcome && (query.isFetching || query.isPlaceholderData || yaml !== outcome.yaml);
  const isPlanned = estimate?.chosen_by === 'planner';
  const cuboids = isPlanned ? estimate.cuboid_count : named(outcome?.cuboids, draft.name);
  const figures = {
    Cuboids: cuboids === undefined ? undefined : count(cuboids),
    'Estimated size': estimate && bytes(estimate.bytes),
    Expansion: estimate && percent(estimate.expansion_rate),
    'Build time': estimate?.estimate && duration(estimate.estimate.build_seconds * 1e6),
  };
  return (
    <>
      <SimpleGrid component="dl" cols={2} spacing="xs" m={0} aria-live="polite">
        {Object.entries(figures).map(([label, value]) => (
          <div key={label}>
            <Text component="dt" size="xs" c="dimmed">
              {label}
            </Text>
            <Text component="dd" m={0} fz={22} fw={620} lh={1.3} lts="-0.02em">
              {value ?? '–'}
            </Text>
          </div>
        ))}
      </SimpleGrid>
      {outcome && (
        <Group gap={6} wrap="nowrap" fz="xs" c="dimmed" title={estimate?.estimate?.precision}>
          {isBehind && (
            <>
              <Loader size={12} />
              Sampling the source…
            </>
          )}
          {!isBehind &&
            estimate &&
            `For ${compact(estimate.source_rows)} source rows${isPlanned ? ', with the planner’s cuboids' : ''}.`}
        </Group>
      )}
      <Warnings
        messages={
          query.error && outcome
            ? [`No estimate: ${query.error.message}`]
            : (estimate?.warnings.map(({ message }) => message) ?? [])
        }
      />
      <Divider />
    </>
  );
}
