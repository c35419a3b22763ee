import type { EditorView } from '@codemirror/view';
import { Box, Button, Checkbox, Group, Text, TextInput, Title, VisuallyHidden } from '@mantine/core';
import { useDocumentTitle, useHotkeys } from '@mantine/hooks';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Link2, Play, Square, SquareTerminal } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { queriesApi, type Report, type Result, type SavedQuery, type Statement } from '../../api/queries';
import { countParameters, tableReference } from '../../api/sql';
import { tablesApi } from '../../api/tables';
import { announce, openDialog, useAction } from '../../design/actions';
import { CodeEditor } from '../../design/CodeEditor';
import { Notice, Spinner } from '../../design/feedback';
import { IconButton } from '../../design/marks';
import { Empty } from '../../design/Page';
import { monospace } from '../../design/theme';
import { useProject } from '../projects/useProject';
import { sqlSupport } from './completion';
import { Library } from './Library';
import { Provenance } from './Provenance';
import { Results } from './Results';
import { SaveForm } from './SaveForm';
import { useStatement } from './useStatement';
import classes from './Workbench.module.css';

/** One query at a time. The server stops a query whose request is aborted. */
function useRun() {
  const api = queriesApi(useProject().name);
  const controller = useRef<AbortController>(null);
  const stop = () => controller.current?.abort();
  useEffect(() => stop, []);
  const mutation = useMutation({
    mutationFn: ({
      mode,
      statement,
    }: {
      mode: 'run' | 'explain';
      statement: Statement;
    }): Promise<Result | Report> => {
      stop();
      controller.current = new AbortController();
      return api[mode](statement, controller.current.signal);
    },
    gcTime: 0,
  });
  return { ...mutation, stop };
}

export default function Workbench() {
  useDocumentTitle('Query · cubit');
  const tables = useQuery(tablesApi(useProject().name).list).data;
  const extension = useMemo(() => sqlSupport(tables ?? []), [tables]);
  const editor = useRef<{ view: () => EditorView | null }>(null);
  const { sql, values, link, setSql, setValues } = useStatement();
  const [useCubes, setUseCubes] = useState(true);
  const [view, setView] = useState('Table');
  const [opened, setOpened] = useState<SavedQuery>();
  const { data, error, variables, isPending, mutate, stop } = useRun();
  const action = useAction();
  const parameters = Array.from({ length: countParameters(sql) }, (_, index) => values[index] ?? '');
  const isBlank = sql.trim() === '';

  /** Sends the selection if there is one, with the parameters that are in it. */
  function submit(mode: 'run' | 'explain') {
    const { from = 0, to = 0 } = editor.current?.view()?.state.selection.main ?? {};
    const text = from < to ? sql.slice(from, to) : sql;
    const skipped = from < to && text.includes('?') ? countParameters(sql.slice(0, from)) : 0;
    if (!isBlank)
      mutate({
        mode,
        statement: {
          sql: text,
          parameters: parameters.slice(skipped, skipped + countParameters(text)),
          use_cubes: useCubes,
        },
      });
  }
  const save = () => !isBlank && openDialog('Save this query', <SaveForm sql={sql} opened={opened} />);
  useHotkeys(
    [
      ['mod+Enter', () => submit('run')],
      ['mod+S', save],
    ],
    [],
    true,
  );

  function insert(text: string) {
    const target = editor.current?.view();
    target?.dispatch(target.state.replaceSelection(text));
    target?.focus();
  }
  function open(text: string, saved?: SavedQuery) {
    setSql(text);
    setOpened(saved);
  }
  const example = tables?.find(({ kind }) => kind === 'model') ?? tables?.[0];
  // Browsers give the clipboard only to pages on HTTPS or localhost.
  const copyLink =
    window.isSecureContext &&
    (() => action.run(() => navigator.clipboard.writeText(link).then(() => announce('The link is copied.'))));

  return (
    <div className={classes.workbench}>
      <VisuallyHidden>
        <Title>Query</Title>
      </VisuallyHidden>
      <Library onInsert={insert} onOpen={open} />
      <div className={classes.work}>
        <Group className={classes.bar} gap="xs">
          <Button size="xs" leftSection={<Play size={13} />} disabled={isBlank} onClick={() => submit('run')}>
            Run
          </Button>
          <Button size="xs" variant="default" disabled={isBlank} onClick={() => submit('explain')}>
            Explain
          </Button>
          {isPending && (
            <Button size="xs" variant="default" leftSection={<Square size={12} />} onClick={stop}>
              Stop
            </Button>
          )}
          <Text size="xs" c="dimmed" flex={1} ml={4} truncate>
            Ctrl+Enter runs it, or just the selection
          </Text>
          <Checkbox
            size="xs"
            label="Use cubes"
            mr="xs"
            checked={useCubes}
            onChange={(event) => setUseCubes(event.target.checked)}
          />
          <Button size="xs" variant="default" disabled={isBlank} onClick={save}>
            Save
          </Button>
          {copyLink && <IconButton icon={Link2} label="Copy a link to this query" onClick={copyLink} />}
        </Group>
        <div className={classes.editor}>
          <CodeEditor ref={editor} label="SQL" value={sql} onChange={setSql} extension={extension} />
        </div>
        {parameters.length > 0 && (
          <Group className={classes.bar} gap="xs" mah={120} style={{ overflowY: 'auto' }}>
            <Text size="xs" c="dimmed">
              Parameters
            </Text>
            {parameters.map((value, index) => (
              <TextInput
                key={index}
                aria-label={`Parameter ${index + 1}`}
                size="xs"
                w={170}
                styles={monospace}
                leftSection={
                  <Text size="xs" c="dimmed">
                    ${index + 1}
                  </Text>
                }
                value={value}
                onChange={(event) => setValues(parameters.with(index, event.target.value))}
              />
            ))}
          </Group>
        )}
        {isPending && <Spinner />}
        {error && (
          <Box p="md" className={classes.fill}>
            {error.name === 'AbortError' ? (
              <Notice tone="muted">The query was stopped.</Notice>
            ) : (
              <Notice tone="bad">
                <code>{error.message}</code>
              </Notice>
            )}
          </Box>
        )}
        {data && <Provenance report={data} statement={variables.statement} />}
        {data && 'rows' in data && (
          <Results result={data} statement={variables.statement} view={view} onView={setView} />
        )}
        {!variables && (
          <Empty
            icon={SquareTerminal}
            title="Ask in plain SQL"
            action={
              example &&
              isBlank && (
                <Button
                  variant="default"
                  onClick={() => setSql(`SELECT count(*)\nFROM ${tableReference(example)}`)}
                >
                  Start from an example
                </Button>
              )
            }
          >
            Query the tables, or a model as one flat table. A cube answers whenever it can, and each result
            says how.
          </Empty>
        )}
      </div>
    </div>
  );
}
