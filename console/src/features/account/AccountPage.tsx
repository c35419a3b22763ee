import { Box, Button, Code, PasswordInput, Select, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useQuery } from '@tanstack/react-query';
import { Trash2 } from 'lucide-react';
import { useState } from 'react';
import { accountApi, type Token } from '../../api/accounts';
import { announce, confirm, Form, openDialog } from '../../design/actions';
import { DataTable } from '../../design/DataTable';
import { Loaded, Notice } from '../../design/feedback';
import { Ago, IconButton } from '../../design/marks';
import { Page, Panel } from '../../design/Page';
import { useSession } from '../projects/useProject';

function PasswordForm() {
  const form = useForm({
    initialValues: { password: '', new_password: '', repeated: '' },
    validate: {
      repeated: (repeated, values) => (repeated === values.new_password ? null : 'The two differ.'),
    },
  });
  const change = async ({ password, new_password }: typeof form.values) => {
    await accountApi.changePassword({ password, new_password });
    announce('Your password is changed. Sign in with the new one.');
  };
  return (
    <Box maw={360}>
      <Form form={form} submit={change} label="Change password" blame="password" inline>
        <PasswordInput
          label="Current password"
          required
          autoComplete="current-password"
          {...form.getInputProps('password')}
        />
        <PasswordInput
          label="New password"
          required
          minLength={8}
          autoComplete="new-password"
          {...form.getInputProps('new_password')}
        />
        <PasswordInput
          label="New password again"
          required
          autoComplete="new-password"
          {...form.getInputProps('repeated')}
        />
      </Form>
    </Box>
  );
}

const lifetimes = [
  { value: '30d', label: 'In 30 days' },
  { value: '90d', label: 'In 90 days' },
  { value: '1y', label: 'In a year' },
  { value: 'never', label: 'Never' },
];

function TokenForm({ onMade }: { onMade: (secret: string) => void }) {
  const form = useForm({ initialValues: { name: '', lifetime: '90d' } });
  const add = async ({ name, lifetime }: typeof form.values) =>
    onMade((await accountApi.addToken(name, lifetime === 'never' ? '' : lifetime)).token);
  return (
    <Form form={form} submit={add} label="Create token" blame="name">
      <TextInput label="Name" placeholder="grafana" required data-autofocus {...form.getInputProps('name')} />
      <Select label="Expires" data={lifetimes} {...form.getInputProps('lifetime')} />
    </Form>
  );
}

const revoke = (token: Token) =>
  confirm({
    title: `Revoke ${token.name}?`,
    consequence: 'Whatever signs in with this token will be refused.',
    label: 'Revoke',
    action: () => accountApi.revokeToken(token.id),
  });

export default function AccountPage() {
  const me = useQuery(accountApi.me).data;
  const tokens = useQuery(accountApi.tokens);
  const [secret, setSecret] = useState('');
  return (
    <Page title="Account" summary={`Signed in as ${useSession().user}`}>
      <Panel
        title="API tokens"
        hint="A token has your roles. Send it as a Bearer token, or as the password on either port."
        flush
        actions={
          <Button
            variant="default"
            size="xs"
            onClick={() => openDialog('New token', <TokenForm onMade={setSecret} />)}
          >
            New token
          </Button>
        }
      >
        {secret && (
          <Box p="md">
            <Notice tone="good">
              Copy it now, as it is not shown again: <Code style={{ userSelect: 'all' }}>{secret}</Code>
            </Notice>
          </Box>
        )}
        <Loaded query={tokens}>
          {(rows) => (
            <DataTable
              label="API tokens"
              rows={rows}
              empty="You have no tokens."
              columns={[
                { title: 'Name', cell: (token) => token.name },
                { title: 'Created', cell: (token) => <Ago time={token.created} /> },
                { title: 'Expires', cell: ({ expires }) => (expires ? <Ago time={expires} /> : 'Never') },
                {
                  cell: (token) => (
                    <IconButton icon={Trash2} label={`Revoke ${token.name}`} onClick={() => revoke(token)} />
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Panel>
      {me?.ldap === false && (
        <Panel title="Password" hint="Changing it ends all your sessions.">
          <PasswordForm />
        </Panel>
      )}
    </Page>
  );
}
