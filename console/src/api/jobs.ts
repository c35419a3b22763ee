import { read, send, withSearch, path } from './client';
import type { Range } from './cubes';

export type JobStatus = 'pending' | 'running' | 'paused' | 'finished' | 'error' | 'cancelled' | 'superseded';

export interface Job extends Range {
  id: number;
  project: string;
  cube: string;
  kind: string;
  status: JobStatus;
  /** From 0 to 100. */
  progress: number;
  submitter: string;
  node: string;
  submitted: string | null;
  started: string | null;
  ended: string | null;
  error: string;
  steps: { name: string; microseconds: number; done: number; unit: string }[];
  log: { time: string; text: string }[];
}

export interface JobList {
  jobs: Job[];
  total: number;
  counts: Partial<Record<JobStatus, number>>;
}

export type JobCommand = 'pause' | 'resume' | 'cancel';

export const isActive = (job: Job) => job.status === 'pending' || job.status === 'running';

export const countActive = (list?: JobList) => (list?.counts.pending ?? 0) + (list?.counts.running ?? 0);

const pollInterval = (busy: boolean) => (busy ? 500 : 4000);

export const jobsApi = {
  list: (filter: { project: string; cube?: string; status?: string; limit: number; offset?: number }) => ({
    ...read<JobList>(withSearch('/api/jobs', filter)),
    refetchInterval: ({ state }: { state: { data?: JobList } }) => pollInterval(countActive(state.data) > 0),
  }),
  details: (id: string) => ({
    ...read<Job>(path`/api/jobs/${id}`),
    refetchInterval: ({ state }: { state: { data?: Job } }) =>
      pollInterval(!!state.data && isActive(state.data)),
  }),
  steer: (id: number, command: JobCommand) => send('POST', `/api/jobs/${id}/${command}`),
};
