import { Button, Checkbox, Select, Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Eye } from 'lucide-react';
import { useState } from 'react';
import { useNavigate } from 'react-router-dom';
import { sourcesApi } from '../../api/sources';
import { useAction } from '../../design/actions';
import { useAddress } from '../../design/address';
import { DataTable } from '../../design/DataTable';
import { Loaded } from '../../design/feedback';
import { counted } from '../../design/format';
import { IconButton, TextLink } from '../../design/marks';
import { Panel } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { ConnectionPicker } from './ConnectionForm';
import { Inspected } from './Registration';

function SchemaTables({ source, schema }: { source: string; schema: string }) {
  const project = useProject();
  const api = sourcesApi(project.name);
  const navigate = useNavigate();
  const { run, isPending } = useAction();
  const [chosen, setChosen] = useState<string[]>([]);
  const [previewed, setPreviewed] = useState('');
  const toggle = (name: string) =>
    setChosen(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
  const register = () =>
    api
      .sync(
        source,
        chosen.map((name) => `${schema}.${name}`),
      )
      .then(() => navigate(project.link('tables')));
  return (
    <>
      <Panel
        title="Tables"
        flush
        actions={
          <Button size="xs" disabled={chosen.length === 0} loading={isPending} onClick={() => run(register)}>
            Register {chosen.length > 0 && counted(chosen.length, 'table')}
          </Button>
        }
      >
        <Loaded query={useQuery(api.tables(source, schema))}>
          {(rows) => (
            <DataTable
              label="Tables of the database"
              rows={rows}
              pageSize={10}
              empty="The connection’s user can read no table of this schema."
              columns={[
                {
                  title: 'Table',
                  cell: ({ name, loaded_as }) => (
                    <Checkbox
                      label={name}
                      disabled={!!loaded_as}
                      checked={!!loaded_as || chosen.includes(name)}
                      onChange={() => toggle(name)}
                    />
                  ),
                },
                { title: 'Kind', cell: (table) => (table.is_view ? 'View' : 'Table') },
                {
                  title: 'Registered as',
                  cell: ({ loaded_as }) =>
                    loaded_as && <TextLink to={project.link('tables', loaded_as)}>{loaded_as}</TextLink>,
                },
                {
                  cell: ({ name }) => (
                    <IconButton icon={Eye} label={`Preview ${name}`} onClick={() => setPreviewed(name)} />
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Panel>
      {previewed && <Inspected table={{ source, name: `${schema}.${previewed}` }} />}
    </>
  );
}

export function FromDatabase({ kind }: { kind: 'database' | 'hive' }) {
  const [address, change] = useAddress({ database: '', hive: '', schema: '' });
  const source = address[kind];
  const schemas = useQuery({ ...sourcesApi(useProject().name).schemas(source), enabled: source !== '' });
  const schema = [address.schema, 'public'].find((name) => schemas.data?.includes(name)) ?? schemas.data?.[0];
  return (
    <Stack>
      <Panel>
        <ConnectionPicker
          kind={kind}
          value={source}
          error={schemas.error?.message}
          onChange={(name) => change({ [kind]: name, schema: '' })}
        />
        {schemas.data && (
          <Select
            label="Schema"
            maw={360}
            searchable
            data={schemas.data}
            value={schema}
            onChange={(name) => name && change({ schema: name })}
          />
        )}
      </Panel>
      {schemas.data && schema && <SchemaTables key={`${source}.${schema}`} source={source} schema={schema} />}
    </Stack>
  );
}
