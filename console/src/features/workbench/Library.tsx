import { Box, Group, Stack, Tabs, Text, TextInput, UnstyledButton } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { ChevronRight, Eye, Network, Search, Table2, TextCursorInput, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { queriesApi, type SavedQuery } from '../../api/queries';
import { identifier, tableReference } from '../../api/sql';
import { tablesApi, type Table } from '../../api/tables';
import { confirm } from '../../design/actions';
import { Loaded } from '../../design/feedback';
import { ago, duration } from '../../design/format';
import { IconButton } from '../../design/marks';
import { useProject, useSession } from '../projects/useProject';
import classes from './Workbench.module.css';

const icons = { table: Table2, view: Eye, model: Network };

interface Props {
  onInsert: (text: string) => void;
  onOpen: (sql: string, saved?: SavedQuery) => void;
}

const Hint = ({ children }: { children: string }) => (
  <Text size="xs" c="dimmed" p="xs">
    {children}
  </Text>
);

function Branch({ table, find, onInsert }: { table: Table; find: string } & Pick<Props, 'onInsert'>) {
  const [toggled, setToggled] = useState<boolean>();
  const isNamed = table.name.toLowerCase().includes(find);
  const columns = table.columns.filter(({ name }) => isNamed || name.toLowerCase().includes(find));
  const isOpen = toggled ?? !isNamed;
  const Icon = icons[table.kind];
  if (columns.length === 0) return null;
  return (
    <>
      <Group gap={0} wrap="nowrap">
        <UnstyledButton
          className={classes.entry}
          aria-expanded={isOpen}
          title={table.kind}
          onClick={() => setToggled(!isOpen)}
        >
          <ChevronRight size={13} />
          <Icon size={14} />
          <Text span inherit truncate>
            {table.name}
          </Text>
        </UnstyledButton>
        {isOpen && (
          <IconButton
            icon={TextCursorInput}
            label={`Insert ${table.name}`}
            onClick={() => onInsert(tableReference(table))}
          />
        )}
      </Group>
      {isOpen &&
        columns.map(({ name, type }) => (
          <UnstyledButton
            key={name}
            className={classes.entry}
            pl={28}
            py={2}
            onClick={() => onInsert(identifier(name))}
          >
            <Text span inherit truncate flex={1}>
              {name}
            </Text>
            <Text span fz={11} c="dimmed" truncate maw="45%">
              {type.toLowerCase()}
            </Text>
          </UnstyledButton>
        ))}
    </>
  );
}

function Schema({ onInsert }: Pick<Props, 'onInsert'>) {
  const [find, setFind] = useState('');
  return (
    <>
      <TextInput
        aria-label="Find a table or column"
        placeholder="Find a table or column"
        size="xs"
        m={4}
        mb={6}
        leftSection={<Search size={13} />}
        value={find}
        onChange={(event) => setFind(event.target.value)}
      />
      <Loaded query={useQuery(tablesApi(useProject().name).list)}>
        {(tables) =>
          tables.length === 0 ? (
            <Hint>This project has no tables yet.</Hint>
          ) : (
            tables.map((table) => (
              <Branch key={table.name} table={table} find={find.toLowerCase()} onInsert={onInsert} />
            ))
          )
        }
      </Loaded>
    </>
  );
}

function Saved({ onOpen }: Pick<Props, 'onOpen'>) {
  const api = queriesApi(useProject().name);
  const forget = ({ id, name }: SavedQuery) =>
    confirm({
      title: `Delete ${name}?`,
      consequence: 'The saved query is deleted for good.',
      label: 'Delete',
      action: () => api.forget(id),
    });
  return (
    <Loaded query={useQuery(api.saved)}>
      {(queries) =>
        queries.length === 0 ? (
          <Hint>Queries that you save appear here. Only you see them.</Hint>
        ) : (
          queries.map((query) => (
            <Group key={query.id} gap={0} wrap="nowrap">
              <UnstyledButton
                className={classes.entry}
                title={query.description}
                onClick={() => onOpen(query.sql, query)}
              >
                <Text span inherit truncate>
                  {query.name}
                </Text>
              </UnstyledButton>
              <IconButton icon={Trash2} label={`Delete ${query.name}`} onClick={() => forget(query)} />
            </Group>
          ))
        )
      }
    </Loaded>
  );
}

function History({ onOpen }: Pick<Props, 'onOpen'>) {
  const history = queriesApi(useProject().name).history({
    order: 'newest',
    limit: 50,
    user: useSession().user,
  });
  return (
    <Loaded query={useQuery({ ...history, refetchInterval: 3000 })}>
      {(queries) =>
        queries.length === 0 ? (
          <Hint>Queries that you run appear here.</Hint>
        ) : (
          queries.map((query, index) => (
            <UnstyledButton key={index} className={classes.entry} onClick={() => onOpen(query.sql)}>
              <Stack gap={0} miw={0}>
                <Text span ff="monospace" fz={11.5} lineClamp={2}>
                  {query.sql}
                </Text>
                <Text span fz={11} c="dimmed">
                  {ago(query.time)} · {duration(query.elapsed_us)} · {query.route ?? 'failed'}
                </Text>
              </Stack>
            </UnstyledButton>
          ))
        )
      }
    </Loaded>
  );
}

export function Library({ onInsert, onOpen }: Props) {
  return (
    <Tabs defaultValue="tables" keepMounted={false} className={classes.library}>
      <Tabs.List grow h={47} style={{ flex: 'none', flexWrap: 'nowrap' }}>
        <Tabs.Tab value="tables">Tables</Tabs.Tab>
        <Tabs.Tab value="saved">Saved</Tabs.Tab>
        <Tabs.Tab value="history">History</Tabs.Tab>
      </Tabs.List>
      <Box className={classes.fill} p={6}>
        <Tabs.Panel value="tables">
          <Schema onInsert={onInsert} />
        </Tabs.Panel>
        <Tabs.Panel value="saved">
          <Saved onOpen={onOpen} />
        </Tabs.Panel>
        <Tabs.Panel value="history">
          <History onOpen={onOpen} />
        </Tabs.Panel>
      </Box>
    </Tabs>
  );
}
