# SQLite 3.37 and later, with UTF-8 text. Any column may hold any value, so each type says which values it is unsure of.
extends: standard
name: SQLite
tested: true

connect:
  products: sqlite
  schemes: [sqlite]
  drivers: [SQLite3]
  url: {Database: "{path}"}
  odbc: {StepAPI: "1", NoCreat: "1", NoWCHAR: "1", Timeout: "10000"}

snapshot:
  autocommit: true
  begin: [PRAGMA query_only = 1, PRAGMA case_sensitive_like = 1, BEGIN]

catalog:
  version: SELECT 'SQLite ' || sqlite_version() AS version
  tables: >-
    SELECT 'main' AS schema_name, name AS table_name, type = 'view' AS is_view, 1 AS is_default
    FROM sqlite_master WHERE type IN ('table', 'view') AND substr(name, 1, 7) <> 'sqlite_'
  columns: >-
    SELECT name AS column_name, cid AS ordinal, pk > 0 AS is_key,
      replace(replace(type, ' (', '('), ', ', ',') AS type_name
    FROM pragma_table_xinfo({table}) WHERE hidden <> 1 AND (SELECT encoding FROM pragma_encoding) = 'UTF-8'

paging:
  limit: LIMIT {}

# The driver gives 15 digits of a double, and ends text at a NUL. SQLite has no exact decimals, and may round
# a double's literal wrongly.
kinds:
  decimal: {literal: ""}
  double: {fetch: "CASE typeof({}) WHEN 'real' THEN quote({}) ELSE {} END"}
  date: {literal: "'{}'"}
  time: {literal: "", column: TIME}
  timestamp: {literal: ""}
  text: {literal: "('' || X'{hex}')", fetch: &hex "CASE WHEN {} IS NOT NULL THEN hex({}) END", hex: true, column: TEXT COLLATE NOCASE}
  blob: {literal: "X'{hex}'", column: BLOB, fetch: *hex, hex: true}

types:
  - {match: 'bool(ean)?', type: BOOLEAN, value: "{}", unsure: "{} NOT IN (0, 1)"}
  - {match: '.*int.*', type: BIGINT, value: "{}", unsure: "typeof({}) NOT IN ('integer', 'null')"}
  - {match: '(?:decimal|numeric)\((\d+),(\d+)\)', type: "DECIMAL($1,$2)"}
  - {match: '(?:decimal|numeric)\((\d+)\)', type: "DECIMAL($1,0)"}
  - {match: '.*(real|floa|doub).*', type: DOUBLE, value: "{}", unsure: "typeof({}) NOT IN ('real', 'null') OR abs({}) > 1e290"}
  - {match: '(decimal|numeric).*', type: DOUBLE}
  - {match: 'date', type: DATE, value: "{} COLLATE BINARY", unsure: "{} IS NOT date({}, '+0 days')"}
  - {match: '(datetime|timestamp).*', type: TIMESTAMP}
  - {match: 'time', type: TIME}
  - {match: 'blob', type: BLOB}
  - match: .*(char|clob|text).*
    type: VARCHAR
    value: "{} COLLATE BINARY"
    unsure: typeof({}) = 'blob' OR instr({}, char(0)) > 0
  - {match: '.*', type: VARCHAR}

# An integer that overflows becomes a float, which is then out of range. A sum that overflows fails.
functions:
  +(integer|bigint, integer|bigint) -> integer|bigint: "{0} + {1}"
  -(integer|bigint, integer|bigint) -> integer|bigint: "{0} - {1}"
  "*(integer|bigint, integer|bigint) -> integer|bigint": "{0} * {1}"
  //(integer|bigint, integer|bigint) -> integer|bigint: "{0} / {1}"
  "%(integer|bigint, integer|bigint) -> integer|bigint": "{0} % {1}"
  year(date) -> bigint: CAST(substr({0}, 1, 4) AS INTEGER)
  month(date) -> bigint: CAST(substr({0}, 6, 2) AS INTEGER)
  quarter(date) -> bigint: (CAST(substr({0}, 6, 2) AS INTEGER) + 2) / 3
  day(date) -> bigint: CAST(substr({0}, 9, 2) AS INTEGER)
  date_trunc('month', date) -> date: date({1}, 'start of month')
  date_trunc('year', date) -> date: date({1}, 'start of year')
  length(text) -> bigint: length({0})
  "||(text, text) -> text": "{0} || {1}"
  ~~(text, text) -> boolean: "{0} LIKE {1}"
  prefix(text, text) -> boolean: instr({0}, {1}) = 1
  starts_with(text, text) -> boolean: instr({0}, {1}) = 1
  contains(text, text) -> boolean: instr({0}, {1}) > 0
