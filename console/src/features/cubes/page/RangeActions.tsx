import { Button, Checkbox, Group, Text } from '@mantine/core';
import { Combine, Hammer, RefreshCw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { cubeApi, type Cube, type Segment } from '../../../api/cubes';
import { confirm, useAction } from '../../../design/actions';
import { bytes, capitalized, counted } from '../../../design/format';
import { announceJob } from '../../jobs/JobParts';
import { useProject } from '../../projects/useProject';

interface Props {
  cube: Cube;
  /** Null while what was typed is no range. */
  range: { from: string; to: string } | null;
  /** The built segments that the range touches, and those wholly in it. */
  touched: Segment[];
  inside: Segment[];
}

export function RangeActions({ cube, range, touched, inside }: Props) {
  const api = cubeApi(useProject().name, cube.name);
  const { run, isPending } = useAction();
  const [force, setForce] = useState(false);
  const isWhole = !range?.from && !range?.to;

  const submit = (kind: 'build' | 'refresh' | 'merge') => {
    const action = () =>
      api
        .submit(kind, { ...range, force })
        .then(announceJob)
        .then(() => setForce(false));
    const consequence = 'Rows that are built, but that the source no longer has, will be lost for good.';
    return force
      ? confirm({ title: `Force this ${kind}?`, consequence, label: capitalized(kind), action })
      : run(action);
  };
  const merge = () =>
    isWhole && !force
      ? confirm({
          title: `Merge all ${counted(inside.length, 'segment')}?`,
          consequence: 'They become one, which can only be refreshed or deleted as a whole.',
          label: 'Merge',
          isHarmless: true,
          action: () => api.submit('merge', {}).then(announceJob),
        })
      : submit('merge');
  const remove = () =>
    range &&
    confirm({
      title: `Delete ${counted(inside.length, 'segment')}?`,
      consequence: `${bytes(inside.reduce((sum, segment) => sum + segment.bytes, 0))} will be deleted. Only what the source still has can be built again.`,
      label: 'Delete',
      action: () => api.deleteRange(range),
    });
  const off = !range || isPending;

  return (
    <Group gap="xs">
      <Checkbox
        size="xs"
        mr={4}
        label={
          <Text span size="xs" title="Go on even if the source has lost rows that are built">
            Force
          </Text>
        }
        checked={force}
        onChange={(event) => setForce(event.target.checked)}
      />
      <Button leftSection={<Hammer size={15} />} disabled={off} onClick={() => submit('build')}>
        Build
      </Button>
      <Button
        variant="default"
        leftSection={<RefreshCw size={15} />}
        disabled={off || touched.length === 0}
        onClick={() => submit('refresh')}
      >
        Refresh
      </Button>
      <Button
        variant="default"
        leftSection={<Combine size={15} />}
        disabled={off || inside.length < 2}
        onClick={merge}
      >
        Merge
      </Button>
      {cube.partitioned && !cube.streaming && (
        <Button
          variant="default"
          leftSection={<Trash2 size={15} />}
          disabled={off || isWhole || inside.length === 0}
          onClick={remove}
        >
          Delete
        </Button>
      )}
    </Group>
  );
}
