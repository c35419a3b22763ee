import { Group, Progress, Text } from '@mantine/core';
import { Pause, Play, Square } from 'lucide-react';
import { isActive, jobsApi, type Job, type JobCommand } from '../../api/jobs';
import { announce, useAction } from '../../design/actions';
import { capitalized, duration } from '../../design/format';
import { IconButton, Status } from '../../design/marks';
import { useProject } from '../projects/useProject';

export const titleOf = (job: Job) => `${capitalized(job.kind)} #${job.id}`;

export const announceJob = (job: Job) => void announce(`${titleOf(job)} is queued.`);

export function elapsed({ started, ended, status }: Job) {
  const end = status === 'running' ? Date.now() : ended && Date.parse(ended);
  return duration(started && end ? Math.max(end - Date.parse(started), 0) * 1000 : null);
}

export function JobState({ job }: { job: Job }) {
  if (job.status !== 'running') return <Status of={job.status} />;
  return (
    <Group gap="xs" wrap="nowrap">
      <Progress
        value={job.progress}
        w={110}
        size={6}
        transitionDuration={400}
        aria-label={`Progress of ${titleOf(job)}`}
      />
      <Text size="xs" c="dimmed">
        {job.progress}%
      </Text>
    </Group>
  );
}

/** What the user may do with a job as it is. */
export function useCommands(job: Job) {
  const { can } = useProject();
  const { run } = useAction();
  const all = [
    { command: 'pause', icon: Pause, applies: isActive(job) },
    { command: 'resume', icon: Play, applies: ['paused', 'error', 'cancelled'].includes(job.status) },
    { command: 'cancel', icon: Square, applies: isActive(job) || job.status === 'paused' },
  ];
  return all
    .filter(({ applies }) => applies && can('operation'))
    .map(({ command, icon }) => ({
      label: capitalized(command),
      icon,
      onClick: () => run(() => jobsApi.steer(job.id, command as JobCommand)),
    }));
}

export function JobButtons({ job }: { job: Job }) {
  return useCommands(job).map(({ label, ...props }) => (
    <IconButton key={label} label={`${label} job ${job.id}`} {...props} />
  ));
}
