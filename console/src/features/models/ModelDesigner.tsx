import { Select, SimpleGrid, Textarea, TextInput } from '@mantine/core';
import { useNavigate, useParams, useSearchParams } from 'react-router-dom';
import type { ModelDefinition } from '../../api/definitions';
import { isTemporal, sameName } from '../../api/sql';
import type { Column } from '../../api/tables';
import { Loaded, Notice } from '../../design/feedback';
import { Page, Panel } from '../../design/Page';
import { monospace } from '../../design/theme';
import { AddButton, Designer, NameInput } from '../definitions/Designer';
import { named, useCatalog, type Catalog } from '../definitions/useCatalog';
import { useDraft, type Draft } from '../definitions/useDraft';
import { useProject } from '../projects/useProject';
import { JoinDiagram } from './JoinDiagram';
import { JoinEditor } from './JoinEditor';
import { columnsOf, findColumn, treeOf, type ModelColumn } from './joins';

function Partition({ draft, columns }: { draft: Draft<ModelDefinition>; columns: ModelColumn[] }) {
  const { partition } = draft.value;
  const set = (key: keyof NonNullable<typeof partition>, text: string | null) =>
    draft.edit(
      (model) =>
        (model.partition =
          key === 'column' && !text ? undefined : { column: '', ...partition, [key]: text ?? '' }),
    );
  const column = (key: 'column' | 'time_column', label: string) => (
    <Select
      label={label}
      placeholder="None"
      searchable
      clearable
      data={columns.map(({ name }) => name)}
      value={findColumn(columns, partition?.[key] ?? '')?.name ?? null}
      error={draft.errorAt('partition', key)}
      onChange={(name) => set(key, name)}
    />
  );
  const format = (key: 'format' | 'time_format', label: string, placeholder: string) => (
    <TextInput
      label={label}
      placeholder={placeholder}
      styles={monospace}
      value={partition?.[key] ?? ''}
      error={draft.errorAt('partition', key)}
      onChange={(event) => set(key, event.target.value)}
    />
  );
  const needsFormat =
    partition && (!!partition.format || !isTemporal(findColumn(columns, partition.column)?.type ?? ''));
  return (
    <Panel
      title="Partition"
      hint="Cubes are cut into segments by this time, and built a segment at a time. Without it, each build reads everything."
    >
      <SimpleGrid cols={{ base: 2, lg: 4 }} spacing="xs">
        {column('column', 'Partition column')}
        {needsFormat && format('format', 'Format', 'yyyy-MM-dd')}
        {partition && column('time_column', 'Time of day')}
        {partition?.time_column && format('time_format', 'Its format', 'HH:mm:ss')}
      </SimpleGrid>
    </Panel>
  );
}

function over(fact: string, columns: Column[] = []): ModelDefinition {
  const time = columns.find(({ type }) => isTemporal(type));
  return { fact, partition: time && { column: time.name } };
}

function missing({ fact, joins }: ModelDefinition) {
  if (!fact) return 'Choose the fact table.';
  return joins?.some((join) => !join.table) ? 'Choose a table for each join.' : undefined;
}

function ModelForm({ stored, tables }: Catalog) {
  const project = useProject();
  const navigate = useNavigate();
  const edited = useParams().model;
  const wantedFact = useSearchParams()[0].get('fact') ?? '';
  const startOver = (fact: string) => {
    const table = tables.find(({ name }) => sameName(name, fact));
    return over(fact, table?.origin === 'kafka' ? [] : table?.columns);
  };
  const draft = useDraft<ModelDefinition>({
    kind: 'models',
    name: edited ?? (wantedFact && `${wantedFact}_star`),
    value: named(stored.models, edited) ?? startOver(wantedFact),
    taken: edited ? [] : Object.keys(stored.models ?? {}),
    missing,
  });
  if (edited && !named(stored.models, edited))
    return <Notice tone="bad">This project has no such model.</Notice>;

  const model = draft.value;
  const factColumns = columnsOf(tables, { table: model.fact });
  const partition = [model.partition?.column, model.partition?.time_column].flatMap(
    (text) => findColumn(factColumns, text ?? '')?.name ?? [],
  );
  return (
    <Designer draft={draft} label="Save model" onSaved={() => navigate(project.link('models', draft.name))}>
      <Panel>
        <SimpleGrid cols={{ base: 1, md: 3 }} spacing="xs">
          <NameInput draft={draft} isNew={!edited} />
          <Select
            label="Fact table"
            searchable
            data={tables.map(({ name }) => name)}
            value={model.fact || null}
            error={draft.errorAt('fact')}
            onChange={(fact) => fact && draft.edit((copy) => Object.assign(copy, startOver(fact)))}
          />
          <Textarea
            autosize
            label="Filter"
            placeholder="All rows"
            styles={monospace}
            value={model.filter ?? ''}
            error={draft.errorAt('filter')}
            onChange={({ target: { value } }) => draft.edit((copy) => (copy.filter = value))}
          />
        </SimpleGrid>
      </Panel>
      {model.fact && (
        <>
          <Panel flush>
            <JoinDiagram
              members={treeOf(tables, model)}
              tables={tables}
              partition={partition}
              maxHeight={520}
            />
          </Panel>
          <Partition draft={draft} columns={factColumns} />
          <Panel
            title="Joins"
            hint="Each lookup joins the fact table or another lookup, on a key that is unique in it."
          >
            {model.joins?.map((join, index) => (
              <JoinEditor key={index} draft={draft} tables={tables} join={join} index={index} />
            ))}
            <AddButton
              onClick={() =>
                draft.edit((copy) => (copy.joins ??= []).push({ table: '', type: 'left', condition: '' }))
              }
            >
              Add a join
            </AddButton>
          </Panel>
        </>
      )}
    </Designer>
  );
}

export default function ModelDesigner() {
  const { model } = useParams();
  return (
    <Page
      title={model ? `Edit ${model}` : 'New model'}
      parent={{ label: 'Models', to: useProject().link('models') }}
    >
      <Loaded query={useCatalog()}>{(catalog) => <ModelForm {...catalog} />}</Loaded>
    </Page>
  );
}
