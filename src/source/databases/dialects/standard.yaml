# What standard SQL gives every dialect that extends it. It pushes down only exact numbers.
name: Standard SQL
quotes: '""'

catalog:
  version: SELECT 'unknown' AS version
  tables: >-
    SELECT table_schema AS schema_name, table_name, CASE WHEN table_type = 'VIEW' THEN 1 ELSE 0 END AS is_view,
      CASE WHEN table_schema = CURRENT_SCHEMA THEN 1 ELSE 0 END AS is_default
    FROM information_schema.tables WHERE LOWER(table_schema) <> 'information_schema'
  columns: >-
    SELECT column_name, ordinal_position AS ordinal, 0 AS is_key,
      CASE WHEN LOWER(data_type) IN ('decimal', 'numeric')
        THEN 'decimal(' || CAST(numeric_precision AS VARCHAR(9)) || ',' || CAST(numeric_scale AS VARCHAR(9)) || ')'
        ELSE data_type END AS type_name
    FROM information_schema.columns WHERE table_schema = {schema} AND table_name = {table}

paging:
  limit: FETCH FIRST {} ROWS ONLY

kinds:
  boolean: {literal: "{}", column: BOOLEAN}
  integer: {literal: "{}", column: INTEGER}
  bigint: {literal: "{}", column: BIGINT}
  decimal: {literal: "{}", column: "DECIMAL(15,4)"}
  double: {column: DOUBLE PRECISION}
  date: {literal: "DATE '{}'", column: DATE}
  time: {literal: "TIME '{}'", column: TIME(6)}
  timestamp: {literal: "TIMESTAMP '{}'", column: TIMESTAMP(6)}
  text: {literal: "U&'{unicode}'", column: VARCHAR(200)}

types:
  - {match: 'boolean', type: BOOLEAN, read: "CASE WHEN {} THEN 1 WHEN NOT {} THEN 0 END"}
  - {match: 'smallint', type: SMALLINT, value: "{}"}
  - {match: 'int(eger)?', type: INTEGER, value: "{}"}
  - {match: 'bigint', type: BIGINT, value: "{}"}
  - {match: 'decimal\((\d+),(\d+)\)', type: "DECIMAL($1,$2)", value: "{}"}
  - {match: 'real', type: FLOAT}
  - {match: 'double( precision)?', type: DOUBLE}
  - {match: 'date', type: DATE}
  - {match: 'time( without time zone)?', type: TIME}
  - {match: 'timestamp( without time zone)?', type: TIMESTAMP}
  - {match: 'timestamp with time zone', type: TIMESTAMPTZ}
  - {match: '.*', type: VARCHAR}

functions:
  count(boolean|integer|bigint|decimal|double|date|time|timestamp|timestamptz|uuid|text|blob) -> bigint: COUNT({0})
  count_distinct(boolean|integer|bigint|decimal|double|date|time|timestamp|timestamptz|uuid|text|blob) -> bigint: COUNT(DISTINCT {0})
  min(boolean|integer|bigint|decimal|double|date|time|timestamp|timestamptz|text) -> boolean|integer|bigint|decimal|double|date|time|timestamp|timestamptz|text: MIN({0})
  max(boolean|integer|bigint|decimal|double|date|time|timestamp|timestamptz|text) -> boolean|integer|bigint|decimal|double|date|time|timestamp|timestamptz|text: MAX({0})
  sum(integer|bigint|decimal) -> decimal: SUM({0})
  sum_distinct(integer|bigint|decimal) -> decimal: SUM(DISTINCT {0})
  sum(double) -> double: SUM({0})
