# PostgreSQL 13 and later. URLs connect through libpq, and ODBC strings through psqlODBC.
extends: standard
name: PostgreSQL
tested: true

connect:
  products: postgres|psqlodbc
  schemes: [postgresql, postgres]
  client: libpq
  url: {host: "{host}", port: "{port}", dbname: "{path}", fallback_application_name: cubit, keepalives_idle: "30"}
  parameters:
    ssl: sslmode=verify-full
    ssl=false: ""
    sslmode: sslmode=?
    sslrootcert: sslrootcert=?
    sslcert: sslcert=?
    sslkey: sslkey=?
    sslpassword: sslpassword=?
    host: host=?
    options: options=?
    currentschema: options=-csearch_path=?
    applicationname: application_name=?
    application_name: application_name=?
    connecttimeout: connect_timeout=?
    connect_timeout: connect_timeout=?
    target_session_attrs: target_session_attrs=?
    defaultrowfetchsize: ""
    preparethreshold: ""
    readonly: ""
    stringtype: ""
    tcpkeepalive: ""
  # Stream through a cursor, keep line ends as they are, and make no savepoints, which cannot export a snapshot.
  # Notice a host that has vanished in minutes, where the system would take two hours.
  odbc: {UseDeclareFetch: "1", Fetch: "8192", LFConversion: "0", Protocol: 7.4-1, UseServerSidePrepare: "0", CommLog: "0",
         KeepaliveTime: "30", KeepaliveInterval: "10"}

# Without a lock timeout, one connection could wait for ever behind an ALTER or TRUNCATE that waits for another.
snapshot:
  begin:
    - SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY
    - >-
      SET LOCAL client_encoding = 'UTF8'; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO';
      SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on; SET LOCAL jit = off;
      SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL cursor_tuple_fraction = 1;
      SET LOCAL lock_timeout = '{timeout}s'
  export: SELECT pg_export_snapshot() AS snapshot
  import: SET TRANSACTION SNAPSHOT {}

catalog:
  version: SELECT 'PostgreSQL ' || current_setting('server_version') AS version
  tables: >-
    SELECT n.nspname AS schema_name, c.relname AS table_name, CAST(c.relkind = 'v' AS int) AS is_view,
      CAST(pg_table_is_visible(c.oid) AS int) AS is_default
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
  # Only in a UTF-8 database does the C collation order text as cubit does.
  columns: >-
    SELECT a.attname AS column_name, a.attnum AS ordinal,
      CASE WHEN t.typtype = 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(t.oid, a.atttypmod) END
        || CASE WHEN getdatabaseencoding() = 'UTF8' THEN '' ELSE ' recoded' END AS type_name,
      (SELECT count(*) FROM pg_index i WHERE i.indrelid = c.oid AND i.indisprimary AND a.attnum = ANY (i.indkey)) AS is_key
    FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
      JOIN pg_type t ON t.oid = a.atttypid
    WHERE n.nspname = {schema} AND c.relname = {table} AND a.attnum > 0 AND NOT a.attisdropped
      AND has_column_privilege(c.oid, a.attnum, 'SELECT')

paging:
  limit: LIMIT {}

# From version 14 a range of ctid is read without the rest of the table, and needs no index.
split:
  size: >-
    SELECT max(pg_relation_size(COALESCE(p.relid, c.oid))) / CAST(current_setting('block_size') AS int) AS pages
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_partition_tree(c.oid) p ON true
    WHERE n.nspname = {schema} AND c.relname = {table} AND has_table_privilege(c.oid, 'SELECT')
      AND CAST(current_setting('server_version_num') AS int) >= 140000
  before: ctid < '({},0)'

# Each value's hash is the seed of the next. PostgreSQL's own hashes ignore a decimal's sign, and fold a bigint
# in half, so those are added. NULL hashes as a value that is as unlikely as a collision.
checksum:
  start: CAST(1 AS bigint)
  finish: "{}"

kinds:
  boolean: {mix: "hashint4extended(COALESCE({}, 2), {seed})"}
  integer: {mix: "hashint4extended(COALESCE({}, -1640531535), {seed})"}
  bigint: {mix: "hashint8extended(COALESCE({}, 0), hashint8extended(COALESCE({} >> 32, 2654435761), {seed}))"}
  decimal: {mix: "hashint4extended(CASE WHEN {} = 'NaN' THEN 1 WHEN {} < 0 THEN 2 WHEN {} IS NULL THEN 3 ELSE 4 END, hash_numeric_extended(COALESCE({}, 0), {seed}))"}
  double:
    literal: CAST('{}' AS float8)
    fetch: CAST({} AS text)
    mix: "hashint4extended(CAST({} IS NULL AS int), hashfloat8extended(COALESCE({}, 0), {seed}))"
  date:
    fetch: CAST({} AS text)
    mix: "timestamp_hash_extended(COALESCE({}, DATE '4000-04-04 BC'), {seed})"
  time:
    fetch: CAST({} AS text)
    mix: "time_hash_extended(COALESCE({}, '00:00'), {seed} # CAST({} IS NULL AS int) * 1048576)"
  timestamp:
    fetch: CAST({} AS text)
    mix: "timestamp_hash_extended(COALESCE({}, '4000-04-04 BC'), {seed})"
  timestamptz:
    column: timestamptz
    literal: TIMESTAMPTZ '{}'
    fetch: CAST({} AS text)
    mix: "timestamp_hash_extended(COALESCE({} AT TIME ZONE 'UTC', '4000-04-04 BC'), {seed})"
  uuid:
    column: uuid
    literal: CAST('{}' AS uuid)
    mix: "hashtextextended(COALESCE(CAST({} AS text), ''), {seed})"
  text:
    column: text
    collated: '{} COLLATE "C"'
    mix: "hashtextextended(COALESCE({}, '9e3779b1 7f4a7c15') COLLATE \"C\", {seed})"
  blob:
    column: bytea
    literal: decode('{hex}', 'hex')
    fetch: encode({}, 'hex')
    hex: true
    mix: "hashtextextended(COALESCE(md5({}), ''), {seed})"

types:
  - {match: 'boolean( recoded)?', type: BOOLEAN, read: "CAST({} AS int)", value: "CAST({} AS int)"}
  - {match: 'smallint( recoded)?', type: SMALLINT, value: "{}"}
  - {match: 'integer( recoded)?', type: INTEGER, value: "{}"}
  - {match: 'bigint( recoded)?', type: BIGINT, value: "{}"}
  - {match: 'numeric\((\d+),(\d+)\)( recoded)?', type: "DECIMAL($1,$2)", value: "{}", unsure: "{} = 'NaN'"}
  - match: 'numeric(\(.*\))?( recoded)?'
    type: DECIMAL(38,9)
    scale: min_scale({})
    value: "{}"
    unsure: min_scale({}) > {scale} OR NOT abs({}) < power(10.0, 38 - {scale})
  - {match: 'real( recoded)?', type: FLOAT, read: "CAST({} AS float8)", value: "CAST({} AS float8)"}
  - {match: 'double precision( recoded)?', type: DOUBLE, value: "{}"}
  - {match: 'date( recoded)?', type: DATE, value: "{}"}
  - {match: 'time(\(\d\))? without time zone( recoded)?', type: TIME, value: "{}"}
  - {match: 'timestamp(\(\d\))? without time zone( recoded)?', type: TIMESTAMP, value: "{}"}
  - {match: 'timestamp(\(\d\))? with time zone( recoded)?', type: TIMESTAMPTZ, value: "{}"}
  - {match: 'uuid( recoded)?', type: UUID, value: "{}"}
  - {match: 'bytea( recoded)?', type: BLOB, value: "{}"}
  - {match: '.* recoded', type: VARCHAR, read: "CAST({} AS text)"}
  - {match: 'text|character varying(\((\d+)\))?', type: VARCHAR, value: '{} COLLATE "C"', index: equality, longest: $2}
  - {match: '.*', type: VARCHAR, read: "CAST({} AS text)", value: 'CAST({} AS text) COLLATE "C"'}

# Arithmetic is done in a wider type, so that it cannot fail here.
functions:
  +(integer, integer) -> integer: CAST({0} AS bigint) + {1}
  -(integer, integer) -> integer: CAST({0} AS bigint) - {1}
  "*(integer, integer) -> integer": CAST({0} AS bigint) * {1}
  +(integer|bigint|decimal, integer|bigint|decimal) -> bigint|decimal: CAST({0} AS numeric) + {1}
  -(integer|bigint|decimal, integer|bigint|decimal) -> bigint|decimal: CAST({0} AS numeric) - {1}
  "*(integer|bigint|decimal, integer|bigint|decimal) -> bigint|decimal": CAST({0} AS numeric) * {1}
  -(integer|bigint|decimal) -> integer|bigint|decimal: -CAST({0} AS numeric)
  abs(integer|bigint|decimal) -> integer|bigint|decimal: abs(CAST({0} AS numeric))
  //(integer|bigint, integer|bigint) -> integer|bigint: div({0}, NULLIF({1}, 0))
  "%(integer|bigint, integer|bigint) -> integer|bigint": mod({0}, NULLIF({1}, 0))
  cast(date) -> timestamp: CASE WHEN {0} < DATE '294247-01-01' THEN CAST({0} AS timestamp) WHEN {0} IS NOT NULL THEN 'infinity' END
  cast(timestamp|timestamptz) -> date: CAST({0} AS date)
  year(date|timestamp|timestamptz) -> bigint: CASE WHEN isfinite({0}) THEN CAST(date_part('year', {0}) AS int) + CAST({0} < DATE '0001-01-01' AS int) END
  quarter(date|timestamp|timestamptz) -> bigint: CAST(date_part('quarter', {0}) AS int)
  month(date|timestamp|timestamptz) -> bigint: CAST(date_part('month', {0}) AS int)
  day(date|timestamp|timestamptz) -> bigint: CAST(date_part('day', {0}) AS int)
  hour(timestamp|timestamptz) -> bigint: CAST(date_part('hour', {0}) AS int)
  date_trunc('year'|'quarter'|'month'|'week'|'day', date|timestamp) -> date: CAST(date_trunc({0}, CAST({1} AS timestamp)) AS date)
  date_trunc('year'|'quarter'|'month'|'week'|'day'|'hour'|'minute', timestamp) -> timestamp: date_trunc({0}, {1})
  date_trunc('year'|'quarter'|'month'|'day'|'hour'|'minute', timestamptz) -> timestamptz: date_trunc({0}, {1})
  length(text) -> bigint: length({0})
  "||(text, text) -> text": "{0} || {1}"
  ~~(text, text) -> boolean: "{0} LIKE {1} ESCAPE ''"
  "!~~(text, text) -> boolean": "{0} NOT LIKE {1} ESCAPE ''"
  prefix(text, text) -> boolean: starts_with({0}, {1})
  starts_with(text, text) -> boolean: starts_with({0}, {1})
  suffix(text, text) -> boolean: right({0}, length({1})) = {1}
  contains(text, text) -> boolean: strpos({0}, {1}) > 0
