# UNTESTED: written from Amazon Redshift's documentation. Run `cubit source conform` before relying on it.
extends: standard
name: Amazon Redshift
greatest_scale: 37

connect:
  products: redshift
  schemes: [redshift]
  drivers: [Amazon Redshift ODBC Driver (x64), Amazon Redshift (x64)]
  port: "5439"
  url: {Server: "{host}", Port: "{port}", Database: "{path}"}
  parameters:
    ssl=true: SSLMode=verify-ca
    ssl=false: SSLMode=disable
    sslmode: SSLMode=?
    tcpkeepalive: ""
  odbc: {UseDeclareFetch: "1", Fetch: "8192"}

snapshot:
  begin: [SET timezone TO 'UTC', "SET datestyle TO 'ISO, YMD'", SET extra_float_digits TO 2]

catalog:
  version: SELECT version() AS version
  tables: >-
    SELECT table_schema AS schema_name, table_name, CASE WHEN table_type = 'VIEW' THEN 1 ELSE 0 END AS is_view,
      CASE WHEN table_schema = 'public' THEN 1 ELSE 0 END AS is_default
    FROM svv_tables WHERE table_schema <> 'information_schema' AND LEFT(table_schema, 3) <> 'pg_'
  columns: >-
    SELECT column_name, ordinal_position AS ordinal, 0 AS is_key,
      CASE WHEN data_type = 'numeric' THEN 'decimal(' || numeric_precision || ',' || numeric_scale || ')'
        ELSE data_type END AS type_name
    FROM svv_columns WHERE table_schema = {schema} AND table_name = {table}

paging:
  limit: LIMIT {}

checksum:
  start: CAST(1 AS BIGINT)
  finish: CAST({} AS DECIMAL(38, 0))

kinds:
  boolean: &hashed {mix: "FNV_HASH(COALESCE('=' || CAST({} AS VARCHAR(MAX)), '') || ';', {seed})"}
  integer: *hashed
  bigint: *hashed
  decimal: *hashed
  double: *hashed
  date: *hashed
  time: {<<: *hashed, column: TIME, fetch: "CAST({} AS VARCHAR)"}
  timestamp: {<<: *hashed, column: TIMESTAMP, fetch: "TO_CHAR({}, 'YYYY-MM-DD HH24:MI:SS.US')"}
  timestamptz: {<<: *hashed, fetch: "TO_CHAR({}, 'YYYY-MM-DD HH24:MI:SS.US')"}
  text: {<<: *hashed, literal: "FROM_VARBYTE(FROM_HEX('{hex}'), 'utf8')"}
  blob: {fetch: "TO_HEX({})", hex: true}

# Text is not compared here, since trailing spaces are ignored.
types:
  - {match: 'boolean', type: BOOLEAN, read: "CAST({} AS INTEGER)", value: "CAST({} AS INTEGER)"}
  - {match: 'date', type: DATE, value: "{}"}
  - {match: 'timestamp without time zone', type: TIMESTAMP, value: "{}"}
  - {match: 'binary varying', type: BLOB}

functions:
  sum(bigint) -> decimal: SUM(CAST({0} AS DECIMAL(38, 0)))
  sum_distinct(bigint) -> decimal: ""
  cast(timestamp) -> date: CAST({0} AS DATE)
  month(date|timestamp) -> bigint: EXTRACT(month FROM {0})
  day(date|timestamp) -> bigint: EXTRACT(day FROM {0})
  date_trunc('day', timestamp) -> timestamp: DATE_TRUNC('day', {1})
