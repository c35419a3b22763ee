import { SegmentedControl } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { jobsApi, type JobStatus } from '../../api/jobs';
import { useAddress } from '../../design/address';
import { count } from '../../design/format';
import { Page, Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { JobTable } from './JobTable';

const filters: Record<string, JobStatus[]> = {
  Active: ['pending', 'running'],
  Paused: ['paused'],
  Failed: ['error'],
  Finished: ['finished'],
};

export default function JobsPage() {
  const [{ show }, change] = useAddress({ show: 'All', page: '1' });
  const { counts = {} } = useQuery(jobsApi.list({ project: useProject().name, limit: 0 })).data ?? {};
  const choices = Object.entries(filters).map(([value, statuses]) => {
    const total = statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0);
    return { value, label: total > 0 ? `${value} · ${count(total)}` : value };
  });
  return (
    <Page
      title="Jobs"
      actions={
        <SegmentedControl
          aria-label="Status"
          data={['All', ...choices]}
          value={show}
          onChange={(value) => change({ show: value, page: '1' })}
        />
      }
    >
      <Panel flush>
        <JobTable status={filters[show]?.join()} />
      </Panel>
    </Page>
  );
}
