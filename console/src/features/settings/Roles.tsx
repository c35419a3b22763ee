import { Button, Radio, Stack } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { Pencil, Trash2 } from 'lucide-react';
import { projectApi, type Subject } from '../../api/projects';
import { roles, type Role } from '../../api/session';
import { confirm, Form, openDialog } from '../../design/actions';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { capitalized } from '../../design/format';
import { IconButton } from '../../design/marks';
import { Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { describeSubject, keyOf, subjectOf, SubjectSelect } from './SubjectSelect';

const powers: Record<Role, string> = {
  query: 'Query, and see tables and cubes',
  operation: 'Also build, and control jobs',
  management: 'Also design models and cubes',
  admin: 'Also give roles and set rules',
};

function GrantForm({ grant }: { grant?: Subject & { role: Role } }) {
  const api = projectApi(useProject().name);
  const form = useForm({
    initialValues: { subject: grant ? keyOf(grant) : '', role: grant?.role ?? 'query' },
  });
  return (
    <Form
      form={form}
      submit={({ subject, role }) => api.grant(subjectOf(subject), role)}
      label="Give role"
      blame="subject"
    >
      <SubjectSelect disabled={!!grant} {...form.getInputProps('subject')} />
      <Radio.Group label="Role" {...form.getInputProps('role')}>
        <Stack gap="xs" mt={6}>
          {roles.map((role) => (
            <Radio key={role} value={role} label={capitalized(role)} description={powers[role]} />
          ))}
        </Stack>
      </Radio.Group>
    </Form>
  );
}

export function Roles() {
  const api = projectApi(useProject().name);
  const revoke = (from: Subject) =>
    confirm({
      title: `Take the role from ${from.name}?`,
      consequence: 'Roles that come through other groups stay.',
      label: 'Take role',
      action: () => api.revoke(from),
    });
  return (
    <Panel
      title="Roles"
      hint="A user has the highest of their own role and their groups’."
      flush
      actions={
        <Button variant="default" size="xs" onClick={() => openDialog('Give a role', <GrantForm />)}>
          Give a role
        </Button>
      }
    >
      <Loaded query={useQuery(api.grants)}>
        {(rows) => (
          <DataTable
            label="Roles"
            rows={rows}
            empty="Only system admins can use this project."
            columns={[
              { title: 'Who', cell: describeSubject },
              { title: 'Role', cell: ({ role }) => capitalized(role) },
              { title: 'May', cell: ({ role }) => powers[role] },
              {
                cell: (grant) => (
                  <>
                    <IconButton
                      icon={Pencil}
                      label={`Change the role of ${grant.name}`}
                      onClick={() => openDialog('Change a role', <GrantForm grant={grant} />)}
                    />
                    <IconButton
                      icon={Trash2}
                      label={`Take the role from ${grant.name}`}
                      onClick={() => revoke(grant)}
                    />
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
