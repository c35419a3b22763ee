import { Box, Button, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useParams } from 'react-router-dom';
import { jobsApi, type Job } from '../../api/jobs';
import { DataTable } from '../../design/DataTable';
import { Loaded, Notice } from '../../design/feedback';
import { ago, capitalized, count, duration, moment, range } from '../../design/format';
import { Meter, TextLink } from '../../design/marks';
import { Page, Panel, Stat, Stats } from '../../design/Page';
import { projectLink, useProject } from '../projects/useProject';
import { elapsed, JobState, titleOf, useCommands } from './JobParts';

function Commands({ job }: { job: Job }) {
  return useCommands(job).map(({ label, icon: Icon, onClick }) => (
    <Button key={label} variant="default" leftSection={<Icon size={15} />} onClick={onClick}>
      {label}
    </Button>
  ));
}

/** Its box runs upwards, so that it stays at the newest line until the user scrolls. */
function Log({ lines }: { lines: Job['log'] }) {
  return (
    <Box
      role="log"
      aria-label="Lines"
      tabIndex={0}
      mah={420}
      display="flex"
      style={{ overflow: 'auto', flexDirection: 'column-reverse' }}
    >
      <Box ff="monospace" fz="xs" lh={1.7} style={{ whiteSpace: 'pre-wrap' }}>
        {lines.map(({ time, text }, index) => (
          <div key={index}>
            <Text span inherit c="dimmed" mr="md">
              {time.slice(11, 23)}
            </Text>
            {text}
          </div>
        ))}
      </Box>
    </Box>
  );
}

function Details({ job }: { job: Job }) {
  const longest = job.steps.reduce((most, step) => Math.max(most, step.microseconds), 0);
  return (
    <>
      {job.error && <Notice tone="bad">{job.error}</Notice>}
      <Stats>
        <Stat label="Progress" value={`${job.progress}%`} />
        <Stat label="Took" value={elapsed(job)} note={job.node && `on ${job.node}`} />
        <Stat
          label="Submitted"
          value={job.submitted && ago(job.submitted)}
          note={job.submitted && `${moment(job.submitted)} UTC`}
        />
        <Stat label="By" value={job.submitter || 'Command line'} />
      </Stats>
      <Panel title="Steps" hint="The newest first." flush>
        <DataTable
          label="Steps"
          rows={job.steps.toReversed()}
          pageSize={10}
          empty="No step has begun."
          columns={[
            { title: 'Step', cell: (step) => capitalized(step.name) },
            {
              title: 'Done',
              numeric: true,
              cell: (step) => (step.unit ? `${count(step.done)} ${step.unit}` : ''),
            },
            {
              title: 'Time',
              numeric: true,
              sortBy: (step) => step.microseconds,
              cell: (step) => (
                <>
                  {duration(step.microseconds)}
                  <Meter value={step.microseconds} of={longest} />
                </>
              ),
            },
          ]}
        />
      </Panel>
      {job.log.length > 0 && (
        <Panel title="Log">
          <Log lines={job.log} />
        </Panel>
      )}
    </>
  );
}

export default function JobPage() {
  const id = useParams().job ?? '';
  const query = useQuery(jobsApi.details(id));
  const job = query.data;
  return (
    <Page
      title={job ? titleOf(job) : `#${id}`}
      parent={{ label: 'Jobs', to: useProject().link('jobs') }}
      badge={job && <JobState job={job} />}
      actions={job && <Commands job={job} />}
      summary={
        job && (
          <>
            <TextLink to={projectLink(job.project, 'cubes', job.cube)}>{job.cube}</TextLink>
            {job.kind !== 'stream' && ` · ${range(job)}`}
          </>
        )
      }
    >
      <Loaded query={query}>{(data) => <Details job={data} />}</Loaded>
    </Page>
  );
}
