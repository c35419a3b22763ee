import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ListChecks } from 'lucide-react';
import { jobsApi } from '../../api/jobs';
import { useAddress } from '../../design/address';
import { DataTable, Pager } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { range } from '../../design/format';
import { Ago, TextLink } from '../../design/marks';
import { Empty } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { elapsed, JobButtons, JobState, titleOf } from './JobParts';

const limit = 20;

export function JobTable({ cube, status }: { cube?: string; status?: string }) {
  const { name: project, link } = useProject();
  const [address, change] = useAddress({ page: '1' });
  const page = Math.max(Number.parseInt(address.page) || 1, 1);
  const query = useQuery({
    ...jobsApi.list({ project, cube, status, limit, offset: (page - 1) * limit }),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ jobs, total }) => (
        <>
          <DataTable
            label="Jobs"
            rows={jobs}
            columns={[
              { title: 'Job', cell: (job) => <TextLink to={link('jobs', job.id)}>{titleOf(job)}</TextLink> },
              { title: 'Status', width: 190, cell: (job) => <JobState job={job} /> },
              !cube && { title: 'Cube', cell: (job) => job.cube },
              { title: 'Range (UTC)', cell: (job) => (job.kind === 'stream' ? 'New messages' : range(job)) },
              { title: 'By', cell: (job) => job.submitter || 'Command line' },
              { title: 'Submitted', cell: (job) => <Ago time={job.submitted} /> },
              { title: 'Took', numeric: true, cell: elapsed },
              { width: 86, cell: (job) => <JobButtons job={job} /> },
            ]}
            empty={
              <Empty icon={ListChecks} title="No jobs here">
                Building, refreshing, merging or optimizing a cube makes one.
              </Empty>
            }
          />
          <Pager page={page} size={limit} total={total} onChange={(next) => change({ page: String(next) })} />
        </>
      )}
    </Loaded>
  );
}
