# UNTESTED: written from the documentation of SQL Server 2016 and later. Run `cubit source conform` before
# relying on it. The database needs ALLOW_SNAPSHOT_ISOLATION ON.
extends: standard
name: SQL Server
quotes: "[]"

connect:
  products: sql server|msodbcsql
  schemes: [sqlserver]
  drivers: [ODBC Driver 18 for SQL Server, ODBC Driver 17 for SQL Server]
  port: "1433"
  url: {Server: "tcp:{host},{port}", Database: "{path}"}
  parameters:
    databasename: Database=?
    database: Database=?
    encrypt=true: Encrypt=yes
    encrypt=false: Encrypt=no
    encrypt=strict: Encrypt=strict
    trustservercertificate=true: TrustServerCertificate=yes
    trustservercertificate=false: TrustServerCertificate=no
    hostnameincertificate: HostnameInCertificate=?
    applicationintent: ApplicationIntent=?
    applicationname: APP=?
    logintimeout: ""
  odbc: {MARS_Connection: "yes"}

snapshot:
  begin: [SET TRANSACTION ISOLATION LEVEL SNAPSHOT]

catalog:
  version: SELECT CONCAT('SQL Server ', CAST(SERVERPROPERTY('ProductVersion') AS NVARCHAR(40))) AS version
  tables: >-
    SELECT TABLE_SCHEMA AS schema_name, TABLE_NAME AS table_name, IIF(TABLE_TYPE = 'VIEW', 1, 0) AS is_view,
      IIF(TABLE_SCHEMA = SCHEMA_NAME(), 1, 0) AS is_default
    FROM INFORMATION_SCHEMA.TABLES
  columns: >-
    SELECT COLUMN_NAME AS column_name, ORDINAL_POSITION AS ordinal, 0 AS is_key,
      IIF(DATA_TYPE IN ('decimal', 'numeric'), CONCAT('decimal(', NUMERIC_PRECISION, ',', NUMERIC_SCALE, ')'), DATA_TYPE) AS type_name
    FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = {schema} AND TABLE_NAME = {table}

paging:
  limit: OFFSET 0 ROWS FETCH NEXT {} ROWS ONLY

checksum:
  start: CAST(0x00 AS VARBINARY(MAX))
  finish: CAST(CAST(SUBSTRING(HASHBYTES('SHA2_256', {}), 1, 8) AS BIGINT) AS DECIMAL(38, 0))

kinds:
  integer: &hashed {mix: "{seed} + COALESCE(CAST(DATALENGTH({}) AS BINARY(8)) + CAST({} AS VARBINARY(MAX)), 0xFF)"}
  boolean: {<<: *hashed, column: BIT}
  bigint: *hashed
  decimal: *hashed
  double: {<<: *hashed, fetch: "CONVERT(VARCHAR(30), {}, 3)"}
  date: {<<: *hashed, literal: "CAST('{}' AS DATE)"}
  time: {<<: *hashed, literal: "CAST('{}' AS TIME(6))"}
  timestamp: {<<: *hashed, literal: "CAST('{}' AS DATETIME2(6))", column: DATETIME2(6)}
  timestamptz: *hashed
  uuid: *hashed
  text: {<<: *hashed, literal: "CAST(0x{utf16} AS NVARCHAR(MAX))", column: NVARCHAR(MAX)}
  blob: {<<: *hashed, fetch: "CONVERT(VARCHAR(MAX), {}, 2)", hex: true}

# Text is not compared here, since trailing spaces are ignored. Times are rounded to microseconds.
types:
  - {match: 'bit', type: BOOLEAN, read: "CAST({} AS INT)", value: "CAST({} AS INT)"}
  - {match: 'tinyint', type: UTINYINT, value: "{}"}
  - {match: '(small)?money', type: "DECIMAL(19,4)", read: &money "CAST({} AS DECIMAL(19, 4))", value: *money}
  - {match: 'real', type: FLOAT, read: "CAST({} AS FLOAT)"}
  - {match: 'float', type: DOUBLE}
  - {match: 'date', type: DATE, value: "{}"}
  - {match: 'time', type: TIME, read: "CAST({} AS TIME(6))"}
  - {match: '(small)?datetime2?', type: TIMESTAMP, read: &moment "CAST({} AS DATETIME2(6))", value: *moment}
  - {match: 'datetimeoffset', type: TIMESTAMPTZ, read: "CAST(SWITCHOFFSET({}, 0) AS DATETIME2(6))"}
  - {match: 'uniqueidentifier', type: UUID}
  - {match: '(var)?binary|image|timestamp', type: BLOB, read: "CAST({} AS VARBINARY(MAX))"}
  - {match: '.*', type: VARCHAR, read: "CAST({} AS NVARCHAR(MAX))"}

functions:
  count(boolean|integer|bigint|decimal|date|timestamp) -> bigint: COUNT_BIG({0})
  count_distinct(boolean|integer|bigint|decimal|date|timestamp) -> bigint: COUNT_BIG(DISTINCT {0})
  sum(integer|bigint) -> decimal: SUM(CAST({0} AS DECIMAL(38, 0)))
  sum_distinct(integer|bigint) -> decimal: ""
  cast(timestamp) -> date: CAST({0} AS DATE)
  year(date|timestamp) -> bigint: YEAR({0})
  month(date|timestamp) -> bigint: MONTH({0})
  day(date|timestamp) -> bigint: DAY({0})
  date_trunc('day', timestamp) -> timestamp: CAST(CAST({1} AS DATE) AS DATETIME2(6))
