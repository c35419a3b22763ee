import type { CompletionSource } from '@codemirror/autocomplete';
import { PostgreSQL, sql, SQLDialect } from '@codemirror/lang-sql';
import { placeholder } from '@codemirror/view';
import { identifier, localName } from '../../api/sql';
import type { Table } from '../../api/tables';

const dialect = SQLDialect.define({
  ...PostgreSQL.spec,
  keywords:
    `all and anti as asc between by case cast cross cube desc distinct else end except exclude exists filter first
    from full group grouping having ilike in inner intersect interval is join last left like limit not null nulls offset
    on or order outer over partition qualify range right rollup rows select semi sets then union using values when where
    window with true false`.replace(/\s+/g, ' '),
  types: 'bigint boolean date decimal double integer time timestamp varchar',
  builtin:
    `abs approx_count_distinct avg coalesce count date_diff date_trunc dense_rank extract intersect_count lag lead
    length lower max median min nullif percentile_approx rank round row_number stddev strftime substring sum upper`.replace(
      /\s+/g,
      ' ',
    ),
  caseInsensitiveIdentifiers: true,
});

/** The columns of the tables that the text mentions, which need no table's name before them. */
const bareColumns =
  (tables: Table[]): CompletionSource =>
  (context) => {
    const word = context.matchBefore(/[\w.]*/);
    if (!word || word.text.includes('.') || (word.text === '' && !context.explicit)) return null;
    const text = context.state.doc.toString().toLowerCase();
    const mentioned = tables.filter((table) => text.includes(localName(table).toLowerCase()));
    const options = (mentioned.length > 0 ? mentioned : tables)
      .flatMap((table) => table.columns)
      .map(({ name, type }) => ({
        label: name,
        apply: identifier(name),
        detail: type,
        type: 'property',
        boost: 1,
      }));
    return { from: word.from, options, validFor: /^\w*$/ };
  };

export function sqlSupport(tables: Table[]) {
  const schema = Object.fromEntries(
    tables.map((table) => [table.name, table.columns.map(({ name }) => name)]),
  );
  return [
    sql({ dialect, schema, upperCaseKeywords: true }),
    dialect.language.data.of({ autocomplete: bareColumns(tables) }),
    placeholder('SELECT …'),
  ];
}
