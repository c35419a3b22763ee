import { Button, Group, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useNavigate } from 'react-router-dom';
import { failureOf } from '../../api/client';
import { definitionsApi, type TableDefinition } from '../../api/definitions';
import { sameName } from '../../api/sql';
import { tablesApi } from '../../api/tables';
import { useAction } from '../../design/actions';
import { Loaded } from '../../design/feedback';
import { labelHeight } from '../../design/theme';
import { useProject } from '../projects/useProject';
import { Columns, Preview } from './TableSample';

export const previewOf = (table: TableDefinition | null) => ({ tables: { preview: table ?? {} } });

/** Which of `keys` the server objects to; the first if it does not say. */
export function blamedKey(error: Error | null, keys: string[]) {
  const key = failureOf(error)?.field?.split('/')[3] ?? '';
  return error && (keys.includes(key) ? key : keys[0]);
}

export function useInspection(table: TableDefinition | null) {
  return useQuery({
    ...tablesApi(useProject().name).inspect(previewOf(table), false),
    enabled: table !== null,
  });
}

/** The rows and columns of a table that is not registered. */
export function Inspected({ table }: { table: TableDefinition }) {
  const api = tablesApi(useProject().name);
  const statistics = useQuery({
    ...api.inspect(previewOf(table), true),
    enabled: false,
    select: (found) => found.statistics,
  });
  return (
    <Loaded query={useInspection(table)}>
      {(found) => (
        <>
          <Preview data={found} />
          <Columns columns={found.columns} statistics={statistics} />
        </>
      )}
    </Loaded>
  );
}

/** Names a table and registers it. */
export function Registration({ table, suggestion }: { table: TableDefinition | null; suggestion: string }) {
  const project = useProject();
  const navigate = useNavigate();
  const { run, isPending } = useAction();
  const [typed, setTyped] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  const name = typed ?? suggestion.replace(/[^\p{L}\p{N}_]+/gu, '_');
  const isTaken = useQuery(tablesApi(project.name).list).data?.some((other) => sameName(other.name, name));
  const register = () =>
    definitionsApi(project.name)
      .apply({ tables: { [name]: table ?? {} } })
      .then(
        () => navigate(project.link('tables', name)),
        (error: Error) => setRefusal(error.message),
      );
  return (
    <Group gap="xs" align="flex-start">
      <TextInput
        label="Table name"
        flex="0 1 360px"
        value={name}
        error={isTaken ? 'That name is taken.' : refusal}
        onChange={(event) => {
          setTyped(event.target.value);
          setRefusal(undefined);
        }}
      />
      <Button
        mt={labelHeight}
        disabled={!table || !name || isTaken}
        loading={isPending}
        onClick={() => run(register)}
      >
        Register
      </Button>
    </Group>
  );
}
