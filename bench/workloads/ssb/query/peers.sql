-- A rollup table for each query, sorted with the filter's columns first, and the queries rewritten to read them.

CREATE TEMP TABLE flight1 AS
SELECT d_year, d_yearmonthnum, d_weeknuminyear, lo_discount, lo_quantity,
       sum(lo_extendedprice::BIGINT * lo_discount) AS total
FROM lineorder JOIN dates ON lo_orderdate = d_date GROUP BY ALL;

CREATE TEMP TABLE flight2 AS
SELECT s_region, p_category, p_brand, d_year, sum(lo_revenue) AS total
FROM lineorder JOIN dates ON lo_orderdate = d_date JOIN part ON lo_partkey = p_partkey
JOIN supplier ON lo_suppkey = s_suppkey GROUP BY ALL;

CREATE TEMP TABLE flight3 AS
SELECT c_region, c_nation, c_city, s_region, s_nation, s_city, d_year, d_yearmonth, sum(lo_revenue) AS total
FROM lineorder JOIN dates ON lo_orderdate = d_date JOIN customer ON lo_custkey = c_custkey
JOIN supplier ON lo_suppkey = s_suppkey GROUP BY ALL;

CREATE TEMP TABLE flight4 AS
SELECT c_region, c_nation, s_region, s_nation, p_mfgr, p_category, d_year,
       sum(lo_revenue - lo_supplycost) AS total
FROM star GROUP BY ALL;

CREATE TABLE q1_1 AS
SELECT d_year, lo_discount, lo_quantity, sum(total)::BIGINT AS total
FROM flight1 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q1_2 AS
SELECT d_yearmonthnum, lo_discount, lo_quantity, sum(total)::BIGINT AS total
FROM flight1 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q1_3 AS
SELECT d_year, d_weeknuminyear, lo_discount, lo_quantity, sum(total)::BIGINT AS total
FROM flight1 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q2_1 AS
SELECT s_region, p_category, d_year, p_brand, sum(total)::BIGINT AS total
FROM flight2 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q2_2 AS
SELECT s_region, p_brand, d_year, sum(total)::BIGINT AS total
FROM flight2 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q3_1 AS
SELECT c_region, s_region, d_year, c_nation, s_nation, sum(total)::BIGINT AS total
FROM flight3 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q3_2 AS
SELECT c_nation, s_nation, d_year, c_city, s_city, sum(total)::BIGINT AS total
FROM flight3 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q3_3 AS
SELECT c_city, s_city, d_year, sum(total)::BIGINT AS total
FROM flight3 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q3_4 AS
SELECT d_yearmonth, c_city, s_city, d_year, sum(total)::BIGINT AS total
FROM flight3 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q4_1 AS
SELECT c_region, s_region, p_mfgr, d_year, c_nation, sum(total)::BIGINT AS total
FROM flight4 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q4_2 AS
SELECT c_region, s_region, p_mfgr, d_year, s_nation, p_category, sum(total)::BIGINT AS total
FROM flight4 GROUP BY ALL ORDER BY ALL;

CREATE TABLE q4_3 AS
SELECT c_region, s_nation, p_category, d_year, s_city, p_brand, sum(lo_revenue - lo_supplycost)::BIGINT AS total
FROM star GROUP BY ALL ORDER BY ALL;

-- name: q1.1
SELECT sum(total) FROM q1_1 WHERE d_year = 1993 AND lo_discount BETWEEN 1 AND 3 AND lo_quantity < 25;

-- name: q1.2
SELECT sum(total) FROM q1_2
WHERE d_yearmonthnum = 199401 AND lo_discount BETWEEN 4 AND 6 AND lo_quantity BETWEEN 26 AND 35;

-- name: q1.3
SELECT sum(total) FROM q1_3
WHERE d_weeknuminyear = 6 AND d_year = 1994 AND lo_discount BETWEEN 5 AND 7 AND lo_quantity BETWEEN 26 AND 35;

-- name: q2.1
SELECT total, d_year, p_brand FROM q2_1 WHERE p_category = 'MFGR#12' AND s_region = 'AMERICA'
ORDER BY d_year, p_brand;

-- name: q2.2
SELECT total, d_year, p_brand FROM q2_2 WHERE p_brand BETWEEN 'MFGR#2221' AND 'MFGR#2228' AND s_region = 'ASIA'
ORDER BY d_year, p_brand;

-- name: q2.3
SELECT total, d_year, p_brand FROM q2_2 WHERE p_brand = 'MFGR#2239' AND s_region = 'EUROPE' ORDER BY d_year;

-- name: q3.1
SELECT c_nation, s_nation, d_year, total FROM q3_1
WHERE c_region = 'ASIA' AND s_region = 'ASIA' AND d_year >= 1992 AND d_year <= 1997
ORDER BY d_year ASC, total DESC;

-- name: q3.2
SELECT c_city, s_city, d_year, total FROM q3_2
WHERE c_nation = 'UNITED STATES' AND s_nation = 'UNITED STATES' AND d_year >= 1992 AND d_year <= 1997
ORDER BY d_year ASC, total DESC;

-- name: q3.3
SELECT c_city, s_city, d_year, total FROM q3_3
WHERE c_city IN ('UNITED KI1', 'UNITED KI5') AND s_city IN ('UNITED KI1', 'UNITED KI5')
  AND d_year >= 1992 AND d_year <= 1997
ORDER BY d_year ASC, total DESC;

-- name: q3.4
SELECT c_city, s_city, d_year, total FROM q3_4
WHERE c_city IN ('UNITED KI1', 'UNITED KI5') AND s_city IN ('UNITED KI1', 'UNITED KI5') AND d_yearmonth = 'Dec1997'
ORDER BY d_year ASC, total DESC;

-- name: q4.1
SELECT d_year, c_nation, sum(total) FROM q4_1
WHERE c_region = 'AMERICA' AND s_region = 'AMERICA' AND p_mfgr IN ('MFGR#1', 'MFGR#2')
GROUP BY d_year, c_nation ORDER BY d_year, c_nation;

-- name: q4.2
SELECT d_year, s_nation, p_category, total FROM q4_2
WHERE c_region = 'AMERICA' AND s_region = 'AMERICA' AND d_year IN (1997, 1998) AND p_mfgr IN ('MFGR#1', 'MFGR#2')
ORDER BY d_year, s_nation, p_category;

-- name: q4.3
SELECT d_year, s_city, p_brand, total FROM q4_3
WHERE c_region = 'AMERICA' AND s_nation = 'UNITED STATES' AND d_year IN (1997, 1998) AND p_category = 'MFGR#14'
ORDER BY d_year, s_city, p_brand;
