import { Group } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { refresh } from '../../api/client';
import { isActive, jobsApi } from '../../api/jobs';
import { Notice } from '../../design/feedback';
import { TextLink } from '../../design/marks';
import { useProject } from '../projects/useProject';
import { JobButtons, JobState, titleOf } from './JobParts';

/** A cube's newest job, while it is under way or needs attention. The page follows its changes. */
export function LatestJob({ cube }: { cube: string }) {
  const { name: project, link } = useProject();
  const job = useQuery(jobsApi.list({ project, cube, limit: 1 })).data?.jobs[0];
  const justEnded = job?.ended && Date.now() - Date.parse(job.ended) < 10_000 ? job.ended : null;
  useEffect(() => {
    if (justEnded) void refresh();
  }, [justEnded]);

  if (
    !job ||
    !(job.status === 'error' || job.status === 'paused' || (isActive(job) && job.kind !== 'stream'))
  )
    return null;
  return (
    <Notice tone={job.status === 'error' ? 'bad' : 'accent'}>
      <Group gap="sm" h={21}>
        <TextLink to={link('jobs', job.id)}>{titleOf(job)}</TextLink>
        <JobState job={job} />
        <Group gap={2} my={-4}>
          <JobButtons job={job} />
        </Group>
      </Group>
      {job.error}
    </Notice>
  );
}
