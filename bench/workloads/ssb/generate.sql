-- Data in the shape of the Star Schema Benchmark (O'Neil, O'Neil and Chen, 2009): its tables, cardinalities
-- and distributions, though not its generator's bytes. Six million rows for each unit of the variable `scale`.
-- Run by DuckDB; writes Parquet into the current folder.

CREATE MACRO pick(i, salt, n) AS (hash(i * 64 + salt) % n::UBIGINT)::INT;

CREATE TABLE nations AS
SELECT i::INT AS id, nation, ['AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST'][i // 5 + 1] AS region
FROM (SELECT unnest(range(25)) AS i, unnest([
  'ALGERIA', 'ETHIOPIA', 'KENYA', 'MOROCCO', 'MOZAMBIQUE',
  'ARGENTINA', 'BRAZIL', 'CANADA', 'PERU', 'UNITED STATES',
  'CHINA', 'INDIA', 'INDONESIA', 'JAPAN', 'VIETNAM',
  'FRANCE', 'GERMANY', 'ROMANIA', 'RUSSIA', 'UNITED KINGDOM',
  'EGYPT', 'IRAN', 'IRAQ', 'JORDAN', 'SAUDI ARABIA']) AS nation);

SET VARIABLE customers = (30000 * getvariable('scale'))::INT;
SET VARIABLE suppliers = (2000 * getvariable('scale'))::INT;
SET VARIABLE parts = (200000 * floor(1 + log2(greatest(1, getvariable('scale')))))::INT;
SET VARIABLE lines = (6000000 * getvariable('scale'))::BIGINT;

COPY (
  SELECT i::INT AS c_custkey, rpad(nation, 9, ' ') || pick(i, 2, 10) AS c_city, nation AS c_nation,
         region AS c_region
  FROM range(getvariable('customers')) t(i) JOIN nations ON id = pick(i, 1, 25) ORDER BY 1
) TO 'customer.parquet';

COPY (
  SELECT i::INT AS s_suppkey, rpad(nation, 9, ' ') || pick(i, 4, 10) AS s_city, nation AS s_nation,
         region AS s_region
  FROM range(getvariable('suppliers')) t(i) JOIN nations ON id = pick(i, 3, 25) ORDER BY 1
) TO 'supplier.parquet';

COPY (
  SELECT i::INT AS p_partkey, 'MFGR#' || (1 + pick(i, 5, 5)) AS p_mfgr,
         p_mfgr || (1 + pick(i, 6, 5)) AS p_category, p_category || (1 + pick(i, 7, 40)) AS p_brand
  FROM range(getvariable('parts')) t(i)
) TO 'part.parquet';

COPY (
  SELECT d::DATE AS d_date, year(d)::INT AS d_year, (year(d) * 100 + month(d))::INT AS d_yearmonthnum,
         strftime(d, '%b%Y') AS d_yearmonth, (1 + (dayofyear(d) - 1) // 7)::INT AS d_weeknuminyear
  FROM range(DATE '1992-01-01', DATE '1999-01-01', INTERVAL 1 DAY) t(d)
) TO 'dates.parquet';

COPY (
  SELECT pick(i // 4, 8, getvariable('customers')) AS lo_custkey,
         pick(i, 9, getvariable('parts')) AS lo_partkey,
         pick(i, 10, getvariable('suppliers')) AS lo_suppkey,
         DATE '1992-01-01' + pick(i // 4, 11, 2406) AS lo_orderdate,
         ['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK'][1 + pick(i, 14, 7)] AS lo_shipmode,
         1 + pick(i, 12, 50) AS lo_quantity,
         pick(i, 13, 11) AS lo_discount,
         (lo_quantity * (90000 + lo_partkey % 20001))::INT AS lo_extendedprice,
         (lo_extendedprice::BIGINT * (100 - lo_discount) // 100)::INT AS lo_revenue,
         (54000 + lo_partkey % 12001)::INT AS lo_supplycost
  FROM range(getvariable('lines')) t(i)
) TO 'lineorder.parquet';
