import { produce } from 'immer';
import { useMemo, useState } from 'react';
import type { Definitions } from '../../api/definitions';
import { sameName } from '../../api/sql';
import { useCheck } from './useCheck';
import { toYaml, withoutBlanks } from './yaml';

interface Start<Value> {
  kind: 'models' | 'cubes';
  name: string;
  value: Value;
  /** The names that a new object cannot have. */
  taken: string[];
  /** What the user must still do before it is worth asking the server. */
  missing: (value: Value) => string | undefined;
}

/** One model or cube, edited in a form or as YAML. The server's reading of the YAML is what the form gets. */
export function useDraft<Value>({ kind, taken, missing, ...start }: Start<Value>) {
  const [form, setForm] = useState({ name: start.name, value: start.value, others: {} as Definitions });
  const [untouched] = useState(form);
  const [typedYaml, setYaml] = useState<string | null>(null);
  const { name, value, others } = form;

  const definitions: Definitions = useMemo(
    () => ({ ...others, [kind]: { ...others[kind], [name]: withoutBlanks(value) } }),
    [kind, name, value, others],
  );
  const todo = typedYaml === null ? (name === '' ? 'Give it a name.' : missing(value)) : undefined;
  const check = useCheck(typedYaml ?? (todo ? null : definitions));

  const nameIn = (all: Definitions) => {
    const names = Object.keys(all[kind] ?? {});
    return names.find((one) => sameName(one, name)) ?? names[0];
  };
  const currentName = (typedYaml !== null && check.outcome && nameIn(check.outcome.definitions)) || name;

  function adopt(all: Definitions) {
    const key = nameIn(all);
    if (key !== undefined) {
      const { [key]: adopted, ...siblings } = all[kind] ?? {};
      setForm({ name: key, value: adopted as Value, others: { ...all, [kind]: siblings } });
    }
    setYaml(null);
  }

  const pointer = (...keys: (string | number)[]) =>
    [kind, name, ...keys]
      .map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`)
      .join('');
  const { field, message } = check.failure ?? {};

  return {
    name: currentName,
    value,
    others,
    check,
    todo,
    clash: taken.some((other) => sameName(other, currentName)) ? 'That name is taken.' : undefined,
    isDirty: form !== untouched || typedYaml !== null,
    isYamlAhead: typedYaml !== null,
    yaml: typedYaml ?? toYaml(definitions),
    setYaml,
    adopt,
    rename: (renamed: string) => setForm((old) => ({ ...old, name: renamed })),
    edit: (recipe: (value: Value) => unknown) =>
      setForm((old) => ({ ...old, value: produce(old.value, (copy) => void recipe(copy as Value)) })),
    /** The server's objection to a field, or to anything inside it. */
    errorAt: (...keys: (string | number)[]) =>
      `${field}/`.startsWith(`${pointer(...keys)}/`) ? message : undefined,
    /** Its objection to the field itself. */
    errorOn: (...keys: (string | number)[]) => (field === pointer(...keys) ? message : undefined),
  };
}

export type Draft<Value> = ReturnType<typeof useDraft<Value>>;
