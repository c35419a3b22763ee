import { Center, PasswordInput, Stack, Text, TextInput, Title } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useDocumentTitle } from '@mantine/hooks';
import { signIn } from '../../api/session';
import { Form } from '../../design/actions';
import { Panel } from '../../design/Page';

export function SignIn() {
  useDocumentTitle('Sign in · cubit');
  const form = useForm({ initialValues: { user: '', password: '' } });
  return (
    <Center component="main" mih="90vh" p="md">
      <Stack w={360}>
        <Stack align="center" gap="xs">
          <img src="/logo.svg" alt="" width={44} height={44} />
          <Title>Sign in to cubit</Title>
        </Stack>
        <Panel>
          <Form form={form} submit={signIn} label="Sign in" blame="password" inline>
            <TextInput
              label="User"
              required
              withAsterisk={false}
              autoFocus
              autoComplete="username"
              {...form.getInputProps('user')}
            />
            <PasswordInput
              label="Password"
              required
              withAsterisk={false}
              autoComplete="current-password"
              {...form.getInputProps('password')}
            />
          </Form>
        </Panel>
        <Text size="xs" c="dimmed" ta="center">
          The first user is ADMIN, with the password that the server was given, or printed, at its first
          start.
        </Text>
      </Stack>
    </Center>
  );
}
