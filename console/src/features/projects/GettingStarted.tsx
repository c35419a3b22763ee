import { SimpleGrid, Stack, Text, ThemeIcon } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { ArrowRight, Check } from 'lucide-react';
import { listCubes } from '../../api/cubes';
import { projectApi } from '../../api/projects';
import { LinkButton } from '../../design/marks';
import { Panel } from '../../design/Page';
import { useProject } from './useProject';

/** The way to a first cube, and the first step of it that is not done. */
function useSteps() {
  const { name, link, can } = useProject();
  const project = useQuery(projectApi(name).details).data;
  const cubes = useQuery(listCubes(name)).data;
  const steps = [
    {
      label: 'Register a table',
      why: 'Files, a database’s table or a Kafka topic.',
      done: project?.tables,
      allowed: can('system'),
      who: 'A system admin',
      to: link('new', 'table'),
    },
    {
      label: 'Design a model',
      why: 'The fact table, its joins and its time.',
      done: project?.models,
      allowed: can('management'),
      who: 'A manager',
      to: link('new', 'model'),
    },
    {
      label: 'Design a cube',
      why: 'What to group by, and what to add up.',
      done: project?.cubes,
      allowed: can('management'),
      who: 'A manager',
      to: link('new', 'cube'),
    },
    {
      label: 'Build it',
      why: 'Your SQL then uses it by itself.',
      done: cubes?.some((cube) => cube.segments > 0),
      allowed: can('operation'),
      who: 'An operator',
      to: link('cubes', cubes?.[0]?.name ?? ''),
    },
  ];
  return { steps, next: project && cubes && steps.find((step) => !step.done) };
}

export function NextStep() {
  const { next } = useSteps();
  if (!next) return null;
  return next.allowed ? (
    <LinkButton to={next.to} rightSection={<ArrowRight size={15} />}>
      {next.label}
    </LinkButton>
  ) : (
    <Text size="sm" c="dimmed">
      {next.who} must first {next.label.toLowerCase()}.
    </Text>
  );
}

export function GettingStarted() {
  const { steps, next } = useSteps();
  if (!next) return null;
  return (
    <Panel title="Four steps to your first cube">
      <SimpleGrid cols={{ base: 1, sm: 2, lg: 4 }}>
        {steps.map((step, index) => (
          <Stack key={step.label} gap={4} align="flex-start">
            <ThemeIcon
              radius="xl"
              mb={4}
              fw={600}
              color={step.done ? 'green.9' : undefined}
              variant={step.done || step === next ? 'filled' : 'default'}
            >
              {step.done ? <Check size={16} aria-label="Done" /> : index + 1}
            </ThemeIcon>
            <Text fw={580}>{step.label}</Text>
            <Text size="sm" c="dimmed" mb={6}>
              {step.why}
            </Text>
            {step === next && <NextStep />}
          </Stack>
        ))}
      </SimpleGrid>
    </Panel>
  );
}
