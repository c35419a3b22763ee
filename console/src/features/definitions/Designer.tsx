import { Box, Button, Group, Stack, Tabs, TextInput, Title } from '@mantine/core';
import { Plus, Trash2 } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { CodeEditor } from '../../design/CodeEditor';
import { Notice, Spinner } from '../../design/feedback';
import { IconButton } from '../../design/marks';
import { Panel } from '../../design/Page';
import classes from './Designer.module.css';
import { Review } from './Review';
import type { Check } from './useCheck';
import type { Draft } from './useDraft';
import { yamlLanguage } from './yaml';

export function YamlPanel({
  value,
  onChange,
  check,
}: {
  value: string;
  onChange: (yaml: string) => void;
  check: Check;
}) {
  const { line, message = '' } = check.failure ?? {};
  return (
    <Panel flush>
      <Box h="calc(100vh - 170px)" mih={320} style={{ borderRadius: 'inherit' }}>
        <CodeEditor
          label="YAML"
          value={value}
          onChange={onChange}
          extension={yamlLanguage}
          mistake={line ? { line, message } : undefined}
        />
      </Box>
    </Panel>
  );
}

interface Props<Value> {
  draft: Draft<Value>;
  label: string;
  /** Goes at the top of the review. */
  figures?: ReactNode;
  onSaved: () => void;
  children: ReactNode;
}

/** A form and the same definition as YAML, beside a review of it. */
export function Designer<Value>({ draft, label, figures, onSaved, children }: Props<Value>) {
  const [tab, setTab] = useState<string | null>('form');
  const { check } = draft;
  return (
    <Tabs value={tab} onChange={setTab} keepMounted={false}>
      <Tabs.List mb="md">
        <Tabs.Tab value="form">Design</Tabs.Tab>
        <Tabs.Tab value="yaml">YAML</Tabs.Tab>
      </Tabs.List>
      <div className={classes.columns}>
        <div>
          <Tabs.Panel value="form">
            {draft.isYamlAhead ? <CatchUp draft={draft} /> : <Stack>{children}</Stack>}
          </Tabs.Panel>
          <Tabs.Panel value="yaml">
            <YamlPanel value={draft.yaml} onChange={draft.setYaml} check={check} />
          </Tabs.Panel>
        </div>
        <Review
          check={check}
          label={label}
          isDirty={draft.isDirty}
          obstacle={draft.todo ?? draft.clash}
          onSaved={onSaved}
        >
          {figures}
        </Review>
      </div>
    </Tabs>
  );
}

/** Stands in for the form until the server has read the edited YAML. */
function CatchUp<Value>({ draft }: { draft: Draft<Value> }) {
  const { isValid, isCurrent, outcome } = draft.check;
  useEffect(() => {
    if (isValid && outcome) draft.adopt(outcome.definitions);
  });
  if (isValid || !isCurrent) return <Spinner />;
  return (
    <Panel>
      <Notice tone="warn">The YAML has a mistake, so the form cannot show it. Correct it in its tab.</Notice>
      <Button variant="default" w="fit-content" onClick={() => draft.setYaml(null)}>
        Undo my changes to the YAML
      </Button>
    </Panel>
  );
}

export function NameInput<Value>({ draft, isNew }: { draft: Draft<Value>; isNew: boolean }) {
  return (
    <TextInput
      label="Name"
      value={draft.name}
      readOnly={!isNew}
      variant={isNew ? 'default' : 'filled'}
      error={draft.clash ?? draft.errorOn()}
      onChange={(event) => draft.rename(event.target.value)}
    />
  );
}

/** One of a list of like parts of a form, such as a join. */
export function Item({
  title,
  onRemove,
  children,
}: {
  title: string;
  onRemove: () => void;
  children: ReactNode;
}) {
  return (
    <Stack className={classes.item} gap="xs" role="group" aria-label={title}>
      <Group justify="space-between" my={-4}>
        <Title order={3}>{title}</Title>
        <IconButton icon={Trash2} label={`Remove ${title.toLowerCase()}`} onClick={onRemove} />
      </Group>
      {children}
    </Stack>
  );
}

export function AddButton(props: { children: string; disabled?: boolean; onClick: () => void }) {
  return <Button variant="default" size="xs" w="fit-content" leftSection={<Plus size={14} />} {...props} />;
}
