import { useDebouncedCallback } from '@mantine/hooks';
import { useEffect, useState } from 'react';
import { useLocation } from 'react-router-dom';
import { useProject, useSession } from '../projects/useProject';

function parse(text: string) {
  const fields = new URLSearchParams(text);
  return { sql: fields.get('sql') ?? '', values: fields.getAll('value') };
}

/** The SQL and the values of its parameters. They are in the address, and outlast a visit to another page. */
export function useStatement() {
  const storageKey = `statement of ${useSession().user} in ${useProject().name}`;
  const { hash, key } = useLocation();
  const [statement, setStatement] = useState(() =>
    parse(hash.slice(1) || (sessionStorage.getItem(storageKey) ?? '')),
  );
  useEffect(() => {
    if (hash) setStatement(parse(hash.slice(1)));
  }, [hash, key]);

  const text = new URLSearchParams([
    ['sql', statement.sql],
    ...statement.values.map((value) => ['value', value]),
  ]).toString();
  // Browsers limit how often the address may change.
  const show = useDebouncedCallback(() => history.replaceState(history.state, '', `#${text}`), 300);
  useEffect(() => {
    sessionStorage.setItem(storageKey, text);
    show();
  }, [storageKey, text, show]);

  return {
    ...statement,
    link: `${location.origin}${location.pathname}#${text}`,
    setSql: (sql: string) => setStatement((old) => ({ ...old, sql })),
    setValues: (values: string[]) => setStatement((old) => ({ ...old, values })),
  };
}
