import { SegmentedControl, SimpleGrid } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Gauge } from 'lucide-react';
import { lazy, Suspense } from 'react';
import { queriesApi, type Dashboard } from '../../api/queries';
import { useAddress } from '../../design/address';
import { Loaded, Spinner } from '../../design/feedback';
import { compact, count, duration, percent } from '../../design/format';
import { LinkButton } from '../../design/marks';
import { Empty, Page, Panel, Stat, Stats } from '../../design/Page';
import { GettingStarted } from '../projects/GettingStarted';
import { useProject } from '../projects/useProject';
import { MostMissed, Running, Slowest } from './QueryLists';

const Trends = lazy(() => import('./Trends'));

const periods = ['15m', '1h', '6h', '24h', '7d', '30d'];

function Figures({ total, series, step_seconds }: Dashboard) {
  const busiest = series.reduce((most, point) => Math.max(most, point.queries), 0);
  return (
    <Stats>
      <Stat
        label="Queries"
        value={count(total.queries)}
        note={`up to ${compact((60 * busiest) / step_seconds)} a minute`}
      />
      <Stat
        label="Median latency"
        value={duration(total.p50_us)}
        note={`99% within ${duration(total.p99_us)}`}
      />
      <Stat
        label="Cube hit rate"
        value={percent(total.from_cubes / (total.from_cubes + total.from_source))}
        note={`${count(total.from_source)} read raw rows`}
      />
      <Stat
        label="Cache hit rate"
        value={percent(total.cached / total.queries)}
        note={`${count(total.cached)} from the cache`}
      />
      <Stat
        label="Failed"
        value={count(total.failed)}
        note={`${percent(total.failed / total.queries)} of all`}
      />
    </Stats>
  );
}

export default function DashboardPage() {
  const project = useProject();
  const [{ period }, change] = useAddress({ period: '1h' });
  const query = useQuery({
    ...queriesApi(project.name).dashboard(period),
    refetchInterval: 10_000,
    placeholderData: keepPreviousData,
  });
  return (
    <Page
      title="Dashboard"
      actions={
        <SegmentedControl
          aria-label="Period"
          data={periods}
          value={period}
          onChange={(value) => change({ period: value })}
        />
      }
    >
      <GettingStarted />
      <Loaded query={query}>
        {(dashboard) =>
          dashboard.total.queries === 0 ? (
            <Panel>
              <Empty
                icon={Gauge}
                title={`No queries in the last ${period}`}
                action={
                  <LinkButton to={project.link('query')} variant="default">
                    Open the workbench
                  </LinkButton>
                }
              >
                Their rate, latency and hit rates show here, with those that a cube could make faster.
              </Empty>
            </Panel>
          ) : (
            <>
              <Figures {...dashboard} />
              <Suspense fallback={<Spinner />}>
                <Trends {...dashboard} />
              </Suspense>
              <SimpleGrid cols={{ base: 1, lg: 2 }} style={{ alignItems: 'start' }}>
                <Slowest period={period} />
                <MostMissed period={period} />
              </SimpleGrid>
            </>
          )
        }
      </Loaded>
      <Running />
    </Page>
  );
}
