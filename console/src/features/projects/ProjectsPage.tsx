import { Button, Select, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { FolderKanban, Plus } from 'lucide-react';
import { useNavigate } from 'react-router-dom';
import { refresh } from '../../api/client';
import { projectsApi } from '../../api/projects';
import { Form, openDialog } from '../../design/actions';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { capitalized } from '../../design/format';
import { TextLink } from '../../design/marks';
import { Empty, Page, Panel } from '../../design/Page';
import { projectLink, useSession } from './useProject';

const dialects = [
  { value: 'duckdb', label: 'DuckDB' },
  { value: 'kylin', label: 'Apache Kylin' },
];

function ProjectForm() {
  const navigate = useNavigate();
  const form = useForm({ initialValues: { name: '', description: '', dialect: 'duckdb' } });
  const create = async (values: typeof form.values) => {
    const { name } = await projectsApi.create(values);
    await refresh();
    navigate(projectLink(name));
  };
  return (
    <Form form={form} submit={create} label="Create project" blame="name">
      <TextInput label="Name" required data-autofocus {...form.getInputProps('name')} />
      <TextInput label="Description" {...form.getInputProps('description')} />
      <Select label="SQL dialect" data={dialects} {...form.getInputProps('dialect')} />
    </Form>
  );
}

export default function ProjectsPage() {
  const projects = useQuery(projectsApi.list);
  const create = useSession().system_admin && (
    <Button leftSection={<Plus size={15} />} onClick={() => openDialog('New project', <ProjectForm />)}>
      New project
    </Button>
  );
  return (
    <Page title="Projects" actions={!!projects.data?.length && create}>
      <Panel flush>
        <Loaded query={projects}>
          {(rows) => (
            <DataTable
              label="Projects"
              rows={rows}
              columns={[
                { title: 'Project', cell: ({ name }) => <TextLink to={projectLink(name)}>{name}</TextLink> },
                { title: 'Description', cell: (project) => project.description },
                {
                  title: 'Dialect',
                  cell: ({ dialect }) => dialects.find(({ value }) => value === dialect)?.label,
                },
                { title: 'Your role', cell: (project) => capitalized(project.role.replace('_', ' ')) },
                { title: 'Tables', numeric: true, cell: (project) => project.tables },
                { title: 'Models', numeric: true, cell: (project) => project.models },
                { title: 'Cubes', numeric: true, cell: (project) => project.cubes },
              ]}
              empty={
                <Empty icon={FolderKanban} title="Welcome to cubit" action={create}>
                  {create
                    ? 'A project holds tables, the cubes over them, and who may use them. Make one to begin.'
                    : 'You have no role in any project yet. Ask an admin for one.'}
                </Empty>
              }
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
