import { Button, Checkbox, MultiSelect, PasswordInput, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { groupsApi, usersApi, type Group, type User } from '../../api/accounts';
import { confirm, Form, openDialog } from '../../design/actions';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { counted } from '../../design/format';
import { Ago, IconButton, Status, Tags } from '../../design/marks';
import { Page, Panel } from '../../design/Page';

const admins = 'ROLE_ADMIN';
const withoutAdmins = (groups: string[]) => groups.filter((group) => group !== admins);

function UserForm({ user }: { user?: User }) {
  const groups = useQuery(groupsApi.list).data?.filter((group) => !group.built_in) ?? [];
  const { name = '', ldap = false, system_admin = false, disabled = false } = user ?? {};
  const form = useForm({
    initialValues: {
      name,
      ldap,
      system_admin,
      disabled,
      password: '',
      groups: withoutAdmins(user?.groups ?? []),
    },
  });
  const save = (values: typeof form.values) => {
    const change = { ...values, password: values.ldap ? undefined : values.password || undefined };
    if (!user) return usersApi.add(change);
    // What only the directory says of them must not become their own, and outlast it.
    return usersApi.change(user.name, {
      ...change,
      system_admin: values.system_admin && (!system_admin || user.groups.includes(admins)),
      disabled: values.disabled === disabled ? undefined : values.disabled,
    });
  };
  const checkbox = (field: string) => form.getInputProps(field, { type: 'checkbox' });
  return (
    <Form
      form={form}
      submit={save}
      label={user ? 'Save' : 'Add user'}
      blame={{ password: /password/i, name: user ? undefined : /./ }}
    >
      {!user && <TextInput label="Name" required data-autofocus {...form.getInputProps('name')} />}
      {!form.values.ldap && (
        <PasswordInput
          label="Password"
          required={!user}
          autoComplete="new-password"
          description={user ? 'Leave it empty to keep the current one.' : 'At least 8 characters.'}
          {...form.getInputProps('password')}
        />
      )}
      <MultiSelect
        label="Groups"
        data={groups.map((group) => group.name)}
        {...form.getInputProps('groups')}
      />
      <Checkbox
        label="System admin"
        description="May do everything, in every project."
        {...checkbox('system_admin')}
      />
      {user ? (
        <Checkbox label="Disabled" {...checkbox('disabled')} />
      ) : (
        <Checkbox label="Signs in through LDAP" {...checkbox('ldap')} />
      )}
    </Form>
  );
}

function GroupForm() {
  const form = useForm({ initialValues: { name: '' } });
  return (
    <Form form={form} submit={groupsApi.add} label="Add group" blame="name">
      <TextInput label="Name" required data-autofocus {...form.getInputProps('name')} />
    </Form>
  );
}

const removeUser = ({ name }: User) =>
  confirm({
    title: `Remove ${name}?`,
    consequence: 'Their tokens, roles, rules and saved queries go too.',
    label: 'Remove user',
    action: () => usersApi.remove(name),
  });

const removeGroup = ({ name }: Group) =>
  confirm({
    title: `Remove ${name}?`,
    consequence: 'Its members lose the roles and rules that it gave them.',
    label: 'Remove group',
    action: () => groupsApi.remove(name),
  });

export default function UsersPage() {
  const users = useQuery(usersApi.list);
  const groups = useQuery(groupsApi.list);
  return (
    <Page
      title="Users"
      summary="Roles are given in each project’s settings."
      actions={
        <Button leftSection={<Plus size={15} />} onClick={() => openDialog('New user', <UserForm />)}>
          New user
        </Button>
      }
    >
      <Panel flush>
        <Loaded query={users}>
          {(rows) => (
            <DataTable
              label="Users"
              rows={rows}
              columns={[
                { title: 'User', sortBy: (user) => user.name, cell: (user) => user.name },
                { title: 'Status', cell: (user) => <Status of={user.disabled ? 'disabled' : 'active'} /> },
                {
                  title: 'Kind',
                  cell: (user) => (user.system_admin ? 'System admin' : 'User') + (user.ldap ? ', LDAP' : ''),
                },
                {
                  title: 'Groups',
                  cell: (user) => <Tags names={withoutAdmins([...user.groups, ...user.ldap_groups])} />,
                },
                { title: 'Created', cell: (user) => <Ago time={user.created} /> },
                {
                  cell: (user) => (
                    <>
                      <IconButton
                        icon={Pencil}
                        label={`Edit ${user.name}`}
                        onClick={() => openDialog(user.name, <UserForm user={user} />)}
                      />
                      <IconButton
                        icon={Trash2}
                        label={`Remove ${user.name}`}
                        onClick={() => removeUser(user)}
                      />
                    </>
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Panel>
      <Panel
        title="Groups"
        flush
        actions={
          <Button variant="default" size="xs" onClick={() => openDialog('New group', <GroupForm />)}>
            New group
          </Button>
        }
      >
        <Loaded query={groups}>
          {(rows) => (
            <DataTable
              label="Groups"
              rows={rows}
              columns={[
                { title: 'Group', cell: (group) => group.name },
                {
                  title: 'Members',
                  cell: ({ members }) =>
                    members.length > 20 ? counted(members.length, 'user') : <Tags names={members} />,
                },
                {
                  cell: (group) =>
                    !group.built_in && (
                      <IconButton
                        icon={Trash2}
                        label={`Remove ${group.name}`}
                        onClick={() => removeGroup(group)}
                      />
                    ),
                },
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
