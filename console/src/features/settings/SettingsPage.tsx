import { Button, Checkbox, SimpleGrid, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { useNavigate } from 'react-router-dom';
import { projectApi } from '../../api/projects';
import { announce, confirm, Form } from '../../design/actions';
import { Loaded } from '../../design/feedback';
import { bytes } from '../../design/format';
import { Page, Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { Roles } from './Roles';
import { Rules } from './Rules';

function DescriptionForm({ description }: { description: string }) {
  const api = projectApi(useProject().name);
  const form = useForm({ initialValues: { description } });
  return (
    <Form
      form={form}
      submit={(values) => api.describe(values.description).then(() => announce('Saved.'))}
      label="Save description"
      blame="description"
      inline
    >
      <TextInput label="Description" {...form.getInputProps('description')} />
    </Form>
  );
}

function MissPolicyForm({ allowed, max_bytes }: { allowed: boolean; max_bytes: number }) {
  const api = projectApi(useProject().name);
  const shownCap = max_bytes ? bytes(max_bytes) : '';
  const form = useForm({ initialValues: { allowed, cap: shownCap } });
  const save = async (values: typeof form.values) => {
    // The field shows the cap rounded, which must not change it.
    const cap = values.cap === shownCap ? String(max_bytes) : values.cap || '0';
    await api.setMissPolicy({ allowed: values.allowed, max_bytes: cap });
    announce('Saved.');
  };
  return (
    <Form form={form} submit={save} label="Save policy" blame="cap" inline>
      <Checkbox
        label="Answer them from the raw rows"
        {...form.getInputProps('allowed', { type: 'checkbox' })}
      />
      <TextInput
        label="The most that one may read"
        placeholder="No limit, or such as 1GB"
        disabled={!form.values.allowed}
        {...form.getInputProps('cap')}
      />
    </Form>
  );
}

export default function SettingsPage() {
  const { name, can } = useProject();
  const api = projectApi(name);
  const navigate = useNavigate();
  const drop = () =>
    confirm({
      title: `Drop ${name}?`,
      consequence:
        'Its cubes, segments, jobs, history and roles are deleted for good. Source files and databases stay.',
      label: 'Drop project',
      name,
      action: () => api.drop().then(() => navigate('/projects')),
    });
  return (
    <Page
      title="Settings"
      actions={
        can('system') && (
          <Button variant="default" c="var(--bad)" onClick={drop}>
            Drop project
          </Button>
        )
      }
    >
      <Roles />
      <Rules />
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Panel title="Project">
          <Loaded query={useQuery(api.details)}>
            {({ description }) => <DescriptionForm description={description} />}
          </Loaded>
        </Panel>
        <Panel title="Queries that no cube answers">
          <Loaded query={useQuery(api.missPolicy)}>{(policy) => <MissPolicyForm {...policy} />}</Loaded>
        </Panel>
      </SimpleGrid>
    </Page>
  );
}
