import { Button, Checkbox, MultiSelect, Select, Textarea } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { Pencil, Trash2 } from 'lucide-react';
import { projectApi, type Rule } from '../../api/projects';
import { tablesApi } from '../../api/tables';
import { confirm, Form, openDialog } from '../../design/actions';
import { DataTable } from '../../design/DataTable';
import { Loaded, Notice } from '../../design/feedback';
import { IconButton, Tags } from '../../design/marks';
import { Panel } from '../../design/Page';
import { monospace } from '../../design/theme';
import { useProject } from '../projects/useProject';
import { describeSubject, keyOf, subjectOf, SubjectSelect } from './SubjectSelect';

function RuleForm({ rule }: { rule?: Rule }) {
  const project = useProject().name;
  const tables = useQuery(tablesApi(project).list).data?.filter((table) => table.kind === 'table') ?? [];
  const existing = useQuery(projectApi(project).rules).data ?? [];
  const form = useForm({
    initialValues: {
      subject: rule ? keyOf(rule) : '',
      table: rule?.table ?? '',
      hidden: rule?.hidden ?? false,
      hidden_columns: rule?.hidden_columns ?? [],
      rows: rule?.rows ?? '',
    },
    validate: {
      table: (table, { subject }) =>
        !rule && existing.some((other) => keyOf(other) === subject && other.table === table)
          ? 'They have a rule on this table already. Edit that one.'
          : null,
    },
  });
  const columns = tables.find(({ name }) => name === form.values.table)?.columns ?? [];
  const save = ({ subject, table, ...restriction }: typeof form.values) =>
    projectApi(project).setRule(subjectOf(subject), table, restriction);
  return (
    <Form form={form} submit={save} label="Save rule" blame={form.values.hidden ? 'table' : 'rows'}>
      <SubjectSelect disabled={!!rule} {...form.getInputProps('subject')} />
      <Select
        label="Table"
        required
        searchable
        disabled={!!rule}
        data={tables.map(({ name }) => name)}
        {...form.getInputProps('table')}
      />
      <Checkbox label="Hide the whole table" {...form.getInputProps('hidden', { type: 'checkbox' })} />
      <MultiSelect
        label="Hidden columns"
        disabled={form.values.hidden}
        data={columns.map(({ name }) => name)}
        {...form.getInputProps('hidden_columns')}
      />
      <Textarea
        autosize
        label="Visible rows"
        placeholder="region = 'east'"
        disabled={form.values.hidden}
        styles={monospace}
        {...form.getInputProps('rows')}
      />
    </Form>
  );
}

export function Rules() {
  const api = projectApi(useProject().name);
  const lift = (rule: Rule) =>
    confirm({
      title: 'Lift this rule?',
      consequence: `It will no longer limit what ${rule.name} sees of ${rule.table}.`,
      label: 'Lift rule',
      action: () => api.liftRule(rule, rule.table),
    });
  return (
    <Panel
      title="Rules"
      hint="A rule limits what someone sees of a table. None applies to admins."
      flush
      actions={
        <Button variant="default" size="xs" onClick={() => openDialog('New rule', <RuleForm />)}>
          New rule
        </Button>
      }
    >
      <Loaded query={useQuery(api.rules)}>
        {(rows) => (
          <DataTable
            label="Rules"
            rows={rows}
            empty="Everyone with a role sees every row and column."
            columns={[
              { title: 'Who', cell: describeSubject },
              {
                title: 'Table',
                cell: (rule) => (
                  <>
                    {rule.table}
                    {rule.fault && <Notice tone="bad">{rule.fault}</Notice>}
                  </>
                ),
              },
              {
                title: 'Hidden',
                cell: (rule) =>
                  rule.hidden ? 'The whole table' : <Tags names={rule.hidden_columns} none="–" />,
              },
              {
                title: 'Visible rows',
                cell: (rule) => (rule.hidden ? 'None' : rule.rows ? <code>{rule.rows}</code> : 'All'),
              },
              {
                cell: (rule) => (
                  <>
                    <IconButton
                      icon={Pencil}
                      label="Edit the rule"
                      onClick={() => openDialog('Edit a rule', <RuleForm rule={rule} />)}
                    />
                    <IconButton icon={Trash2} label="Lift the rule" onClick={() => lift(rule)} />
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
