import { Menu, Stack, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { Pencil, SquareTerminal } from 'lucide-react';
import { useNavigate } from 'react-router-dom';
import { cubeApi, type Cube } from '../../../api/cubes';
import { identifier } from '../../../api/sql';
import { announce, confirm, Form, openDialog, useAction } from '../../../design/actions';
import { Notice, Warnings } from '../../../design/feedback';
import { bytes, counted } from '../../../design/format';
import { LinkButton, MoreActions } from '../../../design/marks';
import { useProject } from '../../projects/useProject';

function CloneForm({ cube }: { cube: string }) {
  const project = useProject();
  const navigate = useNavigate();
  const form = useForm({ initialValues: { name: `${cube}_copy` } });
  const clone = async ({ name }: typeof form.values) =>
    navigate(project.link('cubes', (await cubeApi(project.name, cube).clone(name)).name));
  return (
    <Form form={form} submit={clone} label="Clone" blame="name">
      <TextInput
        label="Name of the copy"
        description="It has no segments."
        required
        data-autofocus
        {...form.getInputProps('name')}
      />
    </Form>
  );
}

export function CubeActions({ cube }: { cube: Cube }) {
  const { name: project, can, link, queryLink } = useProject();
  const api = cubeApi(project, cube.name);
  const navigate = useNavigate();
  const { run, isPending } = useAction();
  const { name } = cube;
  const loss = `${counted(cube.segments, 'segment')} (${bytes(cube.bytes)}) will be deleted for good. Only what the source still has can be built again.`;

  const verify = async () => {
    const { segments, problems, warnings } = await api.verify();
    if (problems.length + warnings.length === 0)
      return announce(`Verified ${counted(segments, 'segment')}: nothing is wrong.`);
    const findings = problems.map((problem, index) => (
      <Notice key={index} tone="bad">
        {problem}
      </Notice>
    ));
    return openDialog(
      `Verified ${name}`,
      <Stack gap="xs">
        {findings}
        <Warnings messages={warnings} />
      </Stack>,
      'lg',
    );
  };
  const purge = () =>
    confirm({ title: `Purge ${name}?`, consequence: loss, label: 'Purge cube', name, action: api.purge });
  const drop = () =>
    confirm({
      title: `Drop ${name}?`,
      consequence: `Its definition and ${loss}`,
      label: 'Drop cube',
      name,
      action: () => api.drop().then(() => navigate(link('cubes'))),
    });

  return (
    <>
      <LinkButton
        to={queryLink(`SELECT count(*)\nFROM ${identifier(cube.model)}`)}
        icon={SquareTerminal}
        variant="default"
      >
        Query
      </LinkButton>
      {can('management') && (
        <LinkButton to={link('cubes', name, 'edit')} icon={Pencil} variant="default">
          Edit
        </LinkButton>
      )}
      {can('operation') && (
        <MoreActions busy={isPending}>
          <Menu.Item onClick={() => run(verify)}>Verify</Menu.Item>
          {can('management') && (
            <>
              <Menu.Item onClick={() => run(() => api.setEnabled(!cube.enabled))}>
                {cube.enabled ? 'Disable' : 'Enable'}
              </Menu.Item>
              <Menu.Item onClick={() => openDialog(`Clone ${name}`, <CloneForm cube={name} />)}>
                Clone…
              </Menu.Item>
            </>
          )}
          <Menu.Divider />
          <Menu.Item c="var(--bad)" onClick={purge}>
            Purge…
          </Menu.Item>
          {can('management') && (
            <Menu.Item c="var(--bad)" onClick={drop}>
              Drop…
            </Menu.Item>
          )}
        </MoreActions>
      )}
    </>
  );
}
