import { Group } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Network, Plus } from 'lucide-react';
import { modelsApi } from '../../api/models';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { Ago, LinkButton, Tags, TextLink } from '../../design/marks';
import { Empty, Page, Panel } from '../../design/Page';
import { NextStep } from '../projects/GettingStarted';
import { useProject } from '../projects/useProject';

export default function ModelsPage() {
  const { name, link, can } = useProject();
  const models = useQuery(modelsApi(name).list);
  return (
    <Page
      title="Models"
      actions={
        can('management') &&
        !!models.data?.length && (
          <LinkButton to={link('new', 'model')} icon={Plus}>
            New model
          </LinkButton>
        )
      }
    >
      <Panel flush>
        <Loaded query={models}>
          {(rows) => (
            <DataTable
              label="Models"
              rows={rows}
              columns={[
                {
                  title: 'Model',
                  sortBy: (model) => model.name,
                  cell: (model) => <TextLink to={link('models', model.name)}>{model.name}</TextLink>,
                },
                { title: 'Fact table', cell: (model) => model.tables[0]?.table },
                { title: 'Joins', numeric: true, cell: (model) => model.tables.length - 1 },
                { title: 'Partition', cell: (model) => <Tags names={model.partition_columns} none="–" /> },
                {
                  title: 'Cubes',
                  cell: (model) => (
                    <Group gap="sm">
                      {model.cubes.map((cube) => (
                        <TextLink key={cube} to={link('cubes', cube)}>
                          {cube}
                        </TextLink>
                      ))}
                    </Group>
                  ),
                },
                { title: 'Changed', cell: (model) => <Ago time={model.modified} /> },
              ]}
              empty={
                <Empty icon={Network} title="No models yet" action={<NextStep />}>
                  A model says how a fact table joins its lookups, and which column tells a row’s time.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
