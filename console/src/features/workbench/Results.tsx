import { Button, Group, SegmentedControl, Text } from '@mantine/core';
import { Download } from 'lucide-react';
import { lazy, Suspense } from 'react';
import { queriesApi, type Result, type Statement } from '../../api/queries';
import { useAction } from '../../design/actions';
import { Spinner } from '../../design/feedback';
import { counted, duration } from '../../design/format';
import { Grid } from '../../design/Grid';
import { useProject } from '../projects/useProject';
import { PivotView } from './PivotView';
import classes from './Workbench.module.css';

const ChartView = lazy(() => import('./ChartView'));

const views = ['Table', 'Chart', 'Pivot'];

function download(file: Blob) {
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(file),
    download: 'result.csv',
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

interface Props {
  result: Result;
  statement: Statement;
  view: string;
  onView: (view: string) => void;
}

export function Results({ result, statement, view, onView }: Props) {
  const api = queriesApi(useProject().name);
  const { run, isPending } = useAction();
  const shape = JSON.stringify(result.columns);
  return (
    <>
      <Group className={classes.bar} gap="sm" py={6}>
        <SegmentedControl aria-label="View" data={views} value={view} onChange={onView} />
        <Text size="sm" c="dimmed" flex={1} role="status">
          {result.truncated && 'The first '}
          {counted(result.rows.length, 'row')} in {duration(result.elapsed_us)}
          {result.cached && ', from the cache'}
          {result.truncated && '. The export has them all.'}
        </Text>
        <Button
          variant="default"
          size="xs"
          leftSection={<Download size={14} />}
          loading={isPending}
          onClick={() => run(() => api.csv(statement).then(download))}
        >
          Export CSV
        </Button>
      </Group>
      {view === 'Table' && (
        <div className={classes.fill}>
          <Grid key={shape} label="Result" data={result} height="100%" />
        </div>
      )}
      {view === 'Chart' && (
        <Suspense fallback={<Spinner />}>
          <ChartView key={shape} data={result} />
        </Suspense>
      )}
      {view === 'Pivot' && <PivotView key={shape} data={result} />}
    </>
  );
}
