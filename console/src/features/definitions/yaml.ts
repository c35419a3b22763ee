import { yaml } from '@codemirror/lang-yaml';
import { Document, isScalar, visit } from 'yaml';
import type { Definitions } from '../../api/definitions';

export const yamlLanguage = yaml();

/** With lists of names on one line, as in the docs. Every value is a string, so none needs quotes to stay one. */
export function toYaml(definitions: Definitions) {
  const document = new Document(definitions, { schema: 'failsafe', aliasDuplicateObjects: false });
  visit(document, {
    Seq: (_, list) => void (list.flow = list.items.every(isScalar)),
    Scalar: (_, scalar) => void (/^(null|~)$/i.test(String(scalar.value)) && (scalar.type = 'QUOTE_DOUBLE')),
  });
  return document.toString({ flowCollectionPadding: false, lineWidth: 0 });
}

const isBlank = (value: unknown) =>
  value === undefined || value === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);

/** Leaves out the settings that a form has left empty. Items of lists keep their places, which errors name. */
export function withoutBlanks<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutBlanks) as Value;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, member]) => [key, withoutBlanks(member)]);
  return Object.fromEntries(
    entries.filter(([key, member]) => key === 'dimensions' || !isBlank(member)),
  ) as Value;
}
