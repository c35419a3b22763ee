import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useSearchParams } from 'react-router-dom';
import { definitionsApi } from '../../api/definitions';
import { announce } from '../../design/actions';
import { Loaded } from '../../design/feedback';
import { Page } from '../../design/Page';
import { useProject } from '../projects/useProject';
import { YamlPanel } from './Designer';
import classes from './Designer.module.css';
import { Review } from './Review';
import { useCheck } from './useCheck';

function Editor({ stored }: { stored: string }) {
  const [typed, setTyped] = useState<string | null>(null);
  const check = useCheck(typed);
  const finish = () => {
    setTyped(null);
    announce('The definitions are applied.');
  };
  return (
    <div className={classes.columns}>
      <YamlPanel value={typed ?? stored} onChange={setTyped} check={check} />
      <Review
        check={check}
        label="Apply"
        isDirty={typed !== null}
        onSaved={finish}
        obstacle={typed === null ? 'Edit the YAML, or paste a file, to see what would change.' : undefined}
      />
    </div>
  );
}

/** The project's definitions; with `?table=` or the like, one of them. */
export default function YamlPage() {
  const [search] = useSearchParams();
  const stored = useQuery(definitionsApi(useProject().name).yaml(Object.fromEntries(search)));
  return (
    <Page
      title="Definitions"
      summary="Applying creates or updates what the YAML mentions, and leaves the rest."
    >
      <Loaded query={stored}>{(yaml) => <Editor key={search.toString()} stored={yaml} />}</Loaded>
    </Page>
  );
}
