import { Button, Group } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Pencil, Plus } from 'lucide-react';
import { useNavigate, useParams } from 'react-router-dom';
import { withSearch } from '../../api/client';
import { modelsApi } from '../../api/models';
import { tablesApi } from '../../api/tables';
import { confirm } from '../../design/actions';
import { Loaded } from '../../design/feedback';
import { LinkButton, Tags, TextLink } from '../../design/marks';
import { Page, Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { JoinDiagram } from './JoinDiagram';

export default function ModelPage() {
  const { name: project, link, can } = useProject();
  const name = useParams().model ?? '';
  const navigate = useNavigate();
  const model = useQuery(modelsApi(project).details(name));
  const tables = useQuery(tablesApi(project).list).data ?? [];
  const drop = () =>
    confirm({
      title: `Drop ${name}?`,
      consequence: 'Its definition is deleted. Its tables stay.',
      label: 'Drop model',
      action: () =>
        modelsApi(project)
          .drop(name)
          .then(() => navigate(link('models'))),
    });
  const actions = can('management') && model.data && (
    <>
      <Button variant="default" onClick={drop}>
        Drop
      </Button>
      <LinkButton to={link('models', name, 'edit')} icon={Pencil} variant="default">
        Edit
      </LinkButton>
      <LinkButton to={withSearch(link('new', 'cube'), { model: name })} icon={Plus}>
        New cube
      </LinkButton>
    </>
  );
  return (
    <Page
      title={name}
      parent={{ label: 'Models', to: link('models') }}
      summary={model.data?.description}
      actions={actions}
    >
      <Loaded query={model}>
        {({ tables: members, partition_columns, filter, cubes }) => (
          <>
            <Panel>
              <Group gap="xl">
                <span>
                  Partitioned by <Tags names={partition_columns} none="nothing" />
                </span>
                {filter && (
                  <span>
                    Only rows where <Tags names={[filter]} />
                  </span>
                )}
                <Group gap="xs">
                  {cubes.length === 0 ? 'No cube uses it yet' : 'Used by'}
                  {cubes.map((cube) => (
                    <TextLink key={cube} to={link('cubes', cube)}>
                      {cube}
                    </TextLink>
                  ))}
                </Group>
              </Group>
            </Panel>
            <Panel flush>
              <JoinDiagram members={members} tables={tables} partition={partition_columns} maxHeight={720} />
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}
