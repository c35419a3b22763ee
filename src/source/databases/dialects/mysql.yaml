# MariaDB 10.5 and later, and MySQL 8.0.17 and later.
extends: standard
name: MariaDB/MySQL
tested: true
quotes: "``"
greatest_scale: 30

connect:
  products: mariadb|mysql|maodbc|myodbc
  schemes: [mariadb, mysql]
  drivers: [MariaDB Unicode]
  port: "3306"
  url: {Server: "{host}", Port: "{port}", Database: "{path}"}
  parameters:
    usessl=true: FORCETLS=1;SSLMODE=REQUIRED
    usessl=false: ""
    sslmode=disabled: ""
    sslmode=disable: ""
    sslmode=required: FORCETLS=1;SSLMODE=REQUIRED
    sslmode=trust: FORCETLS=1;SSLMODE=REQUIRED
    sslmode=verify_identity: FORCETLS=1;SSLVERIFY=1;SSLMODE=VERIFY_IDENTITY
    sslmode=verify-full: FORCETLS=1;SSLVERIFY=1;SSLMODE=VERIFY_IDENTITY
    serversslcert: SSLCA=?
    localsocket: SOCKET=?
    allowpublickeyretrieval: ""
    autoreconnect: ""
    characterencoding: ""
    connecttimeout: ""
    connectiontimezone: ""
    servertimezone: ""
    tinyint1isbit: ""
    usecursorfetch: ""
    useunicode: ""
    zerodatetimebehavior: ""
  # MariaDB's driver ignores ODBC's own timeout for connecting.
  odbc: {CHARSET: utf8mb4, CONN_TIMEOUT: "{timeout}"}

snapshot:
  autocommit: true
  begin:
    - SET time_zone = '+00:00', sql_mode = '', max_sort_length = 4096, sql_auto_is_null = 0, sql_select_limit = 18446744073709551615, wait_timeout = 86400
    - SET TRANSACTION ISOLATION LEVEL REPEATABLE READ
    - START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY

catalog:
  version: SELECT version() AS version
  tables: >-
    SELECT table_schema AS schema_name, table_name AS table_name, table_type = 'VIEW' AS is_view,
      table_schema <=> database() AS is_default
    FROM information_schema.tables
    WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
  columns: >-
    SELECT column_name AS column_name, column_type AS type_name, ordinal_position AS ordinal, column_key = 'PRI' AS is_key
    FROM information_schema.columns
    WHERE table_schema = CONVERT({schema} USING utf8mb4) COLLATE utf8mb4_bin
      AND table_name = CONVERT({table} USING utf8mb4) COLLATE utf8mb4_bin

# The drivers hold a whole result in memory.
paging:
  limit: LIMIT {}
  rows: 250000

checksum:
  start: "''"
  finish: CAST(CONV(LEFT(MD5({}), 15), 16, 10) AS SIGNED)

# The server writes each value as text, because the drivers' own conversions lose digits.
kinds:
  boolean: &number {fetch: "CAST({} AS CHAR)", mix: "CONCAT({seed}, CAST(QUOTE({}) AS BINARY))"}
  integer: *number
  bigint: *number
  decimal: *number
  double: {<<: *number, literal: "{}"}
  date: *number
  time: *number
  timestamp: {<<: *number, column: DATETIME(6)}
  # A function whose result would pass max_allowed_packet gives NULL, so none may make a long value longer.
  text:
    column: VARCHAR(200) CHARACTER SET utf8mb4
    literal: "X'{hex}'"
    fetch: CONVERT({} USING utf8mb4)
    mix: &long "CONCAT({seed}, IF(LENGTH({}) > 65535, CAST(MD5({}) AS BINARY), CAST(QUOTE({}) AS BINARY)))"
  blob: {column: BLOB, literal: "X'{hex}'", fetch: "{}", hex: false, mix: *long}

# Text is compared as bytes, since collations ignore case and trailing spaces. Long text is not compared at all,
# since sorting looks only at its start. A date with a zero in it is NULL.
types:
  - {match: 'tinyint\S* unsigned.*', type: UTINYINT, read: &signed "CAST({} AS SIGNED)", value: *signed, index: order}
  - {match: 'smallint\S* unsigned.*', type: USMALLINT, read: *signed, value: *signed, index: order}
  - {match: 'int\S* unsigned.*', type: UINTEGER, read: *signed, value: "{}"}
  - {match: 'bigint\S* unsigned.*', type: UBIGINT, value: "CAST({} AS DECIMAL(20))", index: order}
  - {match: 'tinyint.*', type: TINYINT, value: "{}"}
  - {match: 'smallint.*', type: SMALLINT, value: "{}"}
  - {match: '(medium)?int.*', type: INTEGER, value: "{}"}
  - {match: 'bigint.*', type: BIGINT, value: "{}"}
  - {match: 'year.*', type: SMALLINT, read: *signed, value: *signed}
  - {match: 'bit\(1\)', type: BOOLEAN, read: *signed, value: *signed}
  - {match: 'bit.*', type: UBIGINT, read: "CAST({} AS UNSIGNED)"}
  - {match: 'decimal\((\d+),(\d+)\).*', type: "DECIMAL($1,$2)", value: "{}"}
  - {match: 'decimal\(\d+,(\d+)\).*', type: "DECIMAL(38,$1)"}
  - {match: 'float.*', type: FLOAT, read: "CAST({} AS DOUBLE)", value: "CAST({} AS DOUBLE) + 0e0"}
  - {match: 'double.*', type: DOUBLE, read: "CAST({} AS DOUBLE)", value: "CAST({} AS DOUBLE) + 0e0"}
  - {match: 'date', type: DATE, read: &date "CASE WHEN YEAR({}) > 0 THEN {} + INTERVAL 0 DAY END", value: *date, index: order}
  - {match: '(datetime|timestamp).*', type: TIMESTAMP, read: *date, value: *date, index: order}
  - {match: 'time.*', type: TIME}
  - {match: '(var)?char\((\d{1,3})\).*', type: VARCHAR, value: &bytes "CAST(CONVERT({} USING utf8mb4) AS BINARY)", longest: $2}
  - {match: 'enum.*', type: VARCHAR, value: *bytes}
  - {match: '.*(binary|blob|geometry|point|linestring|polygon)(\(\d+\))?', type: BLOB}
  - {match: '.*', type: VARCHAR}

# Arithmetic is done in a wider type, so that it cannot fail here.
functions:
  +(integer, integer) -> integer: CAST({0} AS SIGNED) + CAST({1} AS SIGNED)
  -(integer, integer) -> integer: CAST({0} AS SIGNED) - CAST({1} AS SIGNED)
  "*(integer, integer) -> integer": CAST({0} AS SIGNED) * CAST({1} AS SIGNED)
  +(integer|bigint|decimal, integer|bigint|decimal) -> bigint|decimal: "{0} + 0.0 + {1}"
  -(integer|bigint|decimal, integer|bigint|decimal) -> bigint|decimal: "{0} + 0.0 - {1}"
  "*(integer|bigint|decimal, integer|bigint|decimal) -> bigint|decimal": ({0} + 0.0) * {1}
  //(integer, integer) -> integer: "{0} DIV NULLIF({1}, 0)"
  "%(integer|bigint, integer|bigint) -> integer|bigint": MOD({0}, NULLIF({1}, 0)) + 0
  cast(date) -> timestamp: CAST({0} AS DATETIME)
  cast(timestamp) -> date: CAST({0} AS DATE)
  year(date|timestamp) -> bigint: YEAR({0})
  quarter(date|timestamp) -> bigint: QUARTER({0})
  month(date|timestamp) -> bigint: MONTH({0})
  day(date|timestamp) -> bigint: DAYOFMONTH({0})
  hour(timestamp) -> bigint: HOUR({0})
  date_trunc('day', timestamp) -> timestamp: CAST(CAST({1} AS DATE) AS DATETIME)
  date_trunc('day', date|timestamp) -> date: CAST({1} AS DATE)
  date_trunc('month', date|timestamp) -> date: CAST({1} AS DATE) - INTERVAL (DAYOFMONTH({1}) - 1) DAY
  date_trunc('year', date|timestamp) -> date: CAST({1} AS DATE) - INTERVAL (DAYOFYEAR({1}) - 1) DAY
  length(text) -> bigint: CHAR_LENGTH(CONVERT({0} USING utf8mb4))
  ~~(text, text) -> boolean: CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin LIKE REPLACE(CONVERT({1} USING utf8mb4), '|', '||') ESCAPE '|'
  prefix(text, text) -> boolean: LEFT({0}, LENGTH({1})) = {1}
  starts_with(text, text) -> boolean: LEFT({0}, LENGTH({1})) = {1}
  suffix(text, text) -> boolean: RIGHT({0}, LENGTH({1})) = {1}
  contains(text, text) -> boolean: LOCATE({1}, {0}) > 0
