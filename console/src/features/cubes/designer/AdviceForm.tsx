import { MultiSelect, Text, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { definitionsApi, type Definitions } from '../../../api/definitions';
import { Form } from '../../../design/actions';
import { monospace } from '../../../design/theme';
import { useProject } from '../../projects/useProject';

interface Props {
  tables: string[];
  chosen: string[];
  queries: string;
  onAdvice: (definitions: Definitions) => void;
}

export function AdviceForm({ tables, chosen, queries, onAdvice }: Props) {
  const api = definitionsApi(useProject().name);
  const form = useForm({ initialValues: { tables: chosen, queries, budget: '' } });
  const advise = async (values: typeof form.values) =>
    onAdvice(
      await api.advise({
        tables: values.tables,
        queries: values.queries || undefined,
        budget: values.budget || undefined,
      }),
    );
  return (
    <Form form={form} submit={advise} label="Suggest" blame={{ budget: /budget|size/i }}>
      <Text size="sm" c="dimmed">
        cubit reads the tables and suggests a design, which replaces what the form has. Nothing is saved until
        you say so.
      </Text>
      <MultiSelect label="Tables" data={tables} {...form.getInputProps('tables')} />
      <Textarea
        label="Queries that should be fast"
        description="Optional. Put semicolons between them."
        rows={6}
        styles={monospace}
        {...form.getInputProps('queries')}
      />
      <TextInput
        label="Storage budget"
        placeholder="Optional, such as 2GB"
        {...form.getInputProps('budget')}
      />
    </Form>
  );
}
