import { Button, Select, SimpleGrid } from '@mantine/core';
import { Lightbulb } from 'lucide-react';
import { useState } from 'react';
import { useLocation, useNavigate, useParams, useSearchParams } from 'react-router-dom';
import type { Advice, CubeDefinition } from '../../../api/definitions';
import { sameName } from '../../../api/sql';
import { openDialog } from '../../../design/actions';
import { Loaded, Notice } from '../../../design/feedback';
import { TextLink } from '../../../design/marks';
import { Page, Panel } from '../../../design/Page';
import { labelHeight } from '../../../design/theme';
import { Designer, NameInput } from '../../definitions/Designer';
import { named, useCatalog, type Catalog } from '../../definitions/useCatalog';
import { useDraft } from '../../definitions/useDraft';
import { modelColumns } from '../../models/joins';
import { useProject } from '../../projects/useProject';
import { AdviceForm, AdviceSummary } from './Advice';
import { Cuboids } from './Cuboids';
import { Dimensions } from './Dimensions';
import { allDimensions } from './edits';
import { Estimate } from './Estimate';
import { Measures } from './Measures';
import { Upkeep } from './Upkeep';

function missing(cube: CubeDefinition) {
  if (!cube.model) return 'Choose a model.';
  const hostless = Object.entries(cube.extended ?? {}).find(([, hosts]) => hosts.length === 0);
  if (hostless) return `Choose the dimension that decides ${hostless[0]}.`;
  return allDimensions(cube).length === 0 && !cube.measures?.length
    ? 'Choose some dimensions and measures.'
    : undefined;
}

function CubeForm({ stored, tables }: Catalog) {
  const project = useProject();
  const navigate = useNavigate();
  const edited = useParams().cube;
  const missedQuery = new URLSearchParams(useLocation().hash.slice(1)).get('sql') ?? '';
  const [onlyModel, another] = Object.keys(stored.models ?? {});
  const firstModel = useSearchParams()[0].get('model') ?? (another ? undefined : onlyModel) ?? '';
  const [advice, setAdvice] = useState<Advice>();
  const draft = useDraft<CubeDefinition>({
    kind: 'cubes',
    name: edited ?? '',
    value: named(stored.cubes, edited) ?? { model: firstModel, dimensions: [] },
    taken: edited ? [] : Object.keys(stored.cubes ?? {}),
    missing,
  });
  if (edited && !named(stored.cubes, edited))
    return <Notice tone="bad">This project has no such cube.</Notice>;

  const models = { ...stored.models, ...draft.others.models };
  const model = named(models, draft.value.model);
  const columns = model ? modelColumns(tables, model) : [];
  const members = model && !missedQuery ? [model.fact, ...(model.joins ?? []).map((join) => join.table)] : [];
  const names = tables.map(({ name }) => name);
  const follow = (given: Advice) => {
    setAdvice(given);
    if (given.cubes.length > 0) draft.setYaml(given.yaml);
  };
  const advise = () =>
    openDialog(
      'Suggest a design',
      <AdviceForm
        tables={names}
        chosen={names.filter((name) => members.some((member) => sameName(member, name)))}
        queries={missedQuery}
        onAdvice={follow}
      />,
      'lg',
    );

  return (
    <Designer
      draft={draft}
      label="Save cube"
      figures={<Estimate draft={draft} />}
      onSaved={() => navigate(project.link('cubes', draft.name))}
    >
      <Panel>
        <SimpleGrid cols={{ base: 1, md: 3 }} spacing="xs">
          <NameInput draft={draft} isNew={!edited} />
          <Select
            label="Model"
            searchable
            data={Object.keys(models)}
            value={draft.value.model || null}
            error={draft.errorAt('model')}
            onChange={(name) => name && draft.edit((cube) => (cube.model = name))}
          />
          {!edited && (
            <Button
              variant={missedQuery ? 'filled' : 'default'}
              mt={labelHeight}
              leftSection={<Lightbulb size={15} />}
              onClick={advise}
            >
              {missedQuery ? 'Suggest a design for the query' : 'Suggest a design'}
            </Button>
          )}
        </SimpleGrid>
        {advice && <AdviceSummary {...advice} />}
        {Object.keys(models).length === 0 && (
          <Notice tone="accent">
            A cube needs a model. <TextLink to={project.link('new', 'model')}>Design one</TextLink>, or have
            both suggested.
          </Notice>
        )}
      </Panel>
      {model && (
        <>
          <Dimensions draft={draft} columns={columns} />
          <Measures draft={draft} columns={columns} />
          <Cuboids draft={draft} />
          <Upkeep
            draft={draft}
            isStream={tables.some(({ name, origin }) => sameName(name, model.fact) && origin === 'kafka')}
          />
        </>
      )}
    </Designer>
  );
}

export default function CubeDesigner() {
  const { cube } = useParams();
  return (
    <Page
      title={cube ? `Edit ${cube}` : 'New cube'}
      parent={{ label: 'Cubes', to: useProject().link('cubes') }}
    >
      <Loaded query={useCatalog()}>{(catalog) => <CubeForm {...catalog} />}</Loaded>
    </Page>
  );
}
