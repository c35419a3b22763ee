import { TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { queriesApi, type SavedQuery } from '../../api/queries';
import { sameName } from '../../api/sql';
import { announce, Form } from '../../design/actions';
import { useProject } from '../projects/useProject';

export function SaveForm({ sql, opened }: { sql: string; opened?: SavedQuery }) {
  const api = queriesApi(useProject().name);
  const form = useForm({
    initialValues: { name: opened?.name ?? '', description: opened?.description ?? '' },
  });
  const replaces = useQuery(api.saved).data?.some(({ name }) => sameName(name, form.values.name));
  return (
    <Form
      form={form}
      submit={(values) => api.save({ ...values, sql }).then(() => announce(`Saved ${values.name}.`))}
      label={replaces ? 'Replace' : 'Save'}
      blame="name"
    >
      <TextInput
        label="Name"
        required
        data-autofocus
        description={replaces && 'You have a saved query of this name.'}
        {...form.getInputProps('name')}
      />
      <TextInput label="Description" {...form.getInputProps('description')} />
    </Form>
  );
}
