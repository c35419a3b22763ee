import { Checkbox, MultiSelect, Text, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useEffect, useRef } from 'react';
import { definitionsApi, type Advice } from '../../../api/definitions';
import { Form } from '../../../design/actions';
import { Notice } from '../../../design/feedback';
import { percent } from '../../../design/format';
import { monospace } from '../../../design/theme';
import { useProject } from '../../projects/useProject';

interface Props {
  tables: string[];
  chosen: string[];
  queries: string;
  onAdvice: (advice: Advice) => void;
}

export function AdviceForm({ tables, chosen, queries, onAdvice }: Props) {
  const api = definitionsApi(useProject().name);
  const form = useForm({ initialValues: { tables: chosen, queries, history: false, budget: '' } });
  // Advice that comes after the dialog was closed must not replace the form.
  const controller = useRef<AbortController>(null);
  useEffect(() => () => controller.current?.abort(), []);
  const advise = (values: typeof form.values) => {
    controller.current = new AbortController();
    return api
      .advise({ ...values, budget: values.budget || undefined }, controller.current.signal)
      .then(onAdvice);
  };
  return (
    <Form form={form} submit={advise} label="Suggest" blame={{ budget: /budget|size/i }}>
      <Text size="sm" c="dimmed">
        cubit reads the tables, which can take a minute, and suggests a design in place of what the form has.
        Nothing is saved until you say so.
      </Text>
      <MultiSelect
        label="Tables"
        description="With none, those of the queries; else all."
        data={tables}
        {...form.getInputProps('tables')}
      />
      <Textarea
        label="Queries that should be fast"
        description="Optional: SQL, or a log or export that holds it."
        rows={6}
        styles={monospace}
        {...form.getInputProps('queries')}
      />
      <Checkbox
        label="Also the project’s past queries"
        {...form.getInputProps('history', { type: 'checkbox' })}
      />
      <TextInput
        label="Storage budget"
        placeholder="Optional, such as 2GB"
        {...form.getInputProps('budget')}
      />
    </Form>
  );
}

export function AdviceSummary({ cubes, coverage, queries }: Advice) {
  const reasons = new Set(queries.filter((query) => !query.served).map((query) => query.reason));
  return (
    <Notice tone={cubes.length === 0 ? 'warn' : 'accent'}>
      {cubes.length === 0 ? 'There is no cube to suggest. ' : `Suggested: ${cubes.join(', ')}. `}
      {cubes.length > 1 && 'The form shows one, and the YAML has them all. '}
      {coverage !== null && `That answers ${percent(coverage)} of the queries.`}
      {[...reasons].slice(0, 5).map((reason) => (
        <div key={reason}>Not answered: {reason}</div>
      ))}
    </Notice>
  );
}
