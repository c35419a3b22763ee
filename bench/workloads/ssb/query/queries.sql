-- The 13 queries of the Star Schema Benchmark.

-- name: q1.1
-- vary: 1993 | 1992 | 1994 | 1995 | 1996 | 1997 | 1998
-- vary: 1 AND 3 | 2 AND 4 | 3 AND 5
SELECT sum(lo_extendedprice::BIGINT * lo_discount) AS revenue
FROM lineorder, dates
WHERE lo_orderdate = d_date AND d_year = 1993 AND lo_discount BETWEEN 1 AND 3 AND lo_quantity < 25;

-- name: q1.2
-- vary: 199401 | 199203 | 199305 | 199507 | 199609 | 199711 | 199802
-- vary: 4 AND 6 | 5 AND 7 | 6 AND 8
SELECT sum(lo_extendedprice::BIGINT * lo_discount) AS revenue
FROM lineorder, dates
WHERE lo_orderdate = d_date AND d_yearmonthnum = 199401 AND lo_discount BETWEEN 4 AND 6
  AND lo_quantity BETWEEN 26 AND 35;

-- name: q1.3
-- vary: 1994 | 1992 | 1993 | 1995 | 1996 | 1997 | 1998
-- vary: = 6 | = 13 | = 21
SELECT sum(lo_extendedprice::BIGINT * lo_discount) AS revenue
FROM lineorder, dates
WHERE lo_orderdate = d_date AND d_weeknuminyear = 6 AND d_year = 1994 AND lo_discount BETWEEN 5 AND 7
  AND lo_quantity BETWEEN 26 AND 35;

-- name: q2.1
-- vary: MFGR#12 | MFGR#14 | MFGR#23 | MFGR#31 | MFGR#35 | MFGR#42 | MFGR#54
-- vary: AMERICA | ASIA | EUROPE
SELECT sum(lo_revenue) AS revenue, d_year, p_brand
FROM lineorder, dates, part, supplier
WHERE lo_orderdate = d_date AND lo_partkey = p_partkey AND lo_suppkey = s_suppkey
  AND p_category = 'MFGR#12' AND s_region = 'AMERICA'
GROUP BY d_year, p_brand ORDER BY d_year, p_brand;

-- name: q2.2
-- vary: MFGR#22 | MFGR#14 | MFGR#23 | MFGR#31 | MFGR#35 | MFGR#42 | MFGR#54
-- vary: ASIA | AMERICA | EUROPE
SELECT sum(lo_revenue) AS revenue, d_year, p_brand
FROM lineorder, dates, part, supplier
WHERE lo_orderdate = d_date AND lo_partkey = p_partkey AND lo_suppkey = s_suppkey
  AND p_brand BETWEEN 'MFGR#2221' AND 'MFGR#2228' AND s_region = 'ASIA'
GROUP BY d_year, p_brand ORDER BY d_year, p_brand;

-- name: q2.3
-- vary: MFGR#22 | MFGR#14 | MFGR#23 | MFGR#31 | MFGR#35 | MFGR#42 | MFGR#54
-- vary: EUROPE | AMERICA | ASIA
SELECT sum(lo_revenue) AS revenue, d_year, p_brand
FROM lineorder, dates, part, supplier
WHERE lo_orderdate = d_date AND lo_partkey = p_partkey AND lo_suppkey = s_suppkey
  AND p_brand = 'MFGR#2239' AND s_region = 'EUROPE'
GROUP BY d_year, p_brand ORDER BY d_year, p_brand;

-- name: q3.1
-- vary: c_region = 'ASIA' | c_region = 'AFRICA' | c_region = 'AMERICA' | c_region = 'EUROPE' | c_region = 'MIDDLE EAST'
-- vary: s_region = 'ASIA' | s_region = 'AFRICA' | s_region = 'AMERICA' | s_region = 'EUROPE'
SELECT c_nation, s_nation, d_year, sum(lo_revenue) AS revenue
FROM lineorder, customer, supplier, dates
WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_orderdate = d_date
  AND c_region = 'ASIA' AND s_region = 'ASIA' AND d_year >= 1992 AND d_year <= 1997
GROUP BY c_nation, s_nation, d_year ORDER BY d_year ASC, revenue DESC;

-- name: q3.2
-- vary: UNITED STATES | BRAZIL | CHINA | EGYPT | FRANCE | INDIA | JAPAN | KENYA | PERU | ROMANIA | VIETNAM
-- vary: 1992 AND d_year <= 1997 | 1993 AND d_year <= 1998
SELECT c_city, s_city, d_year, sum(lo_revenue) AS revenue
FROM lineorder, customer, supplier, dates
WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_orderdate = d_date
  AND c_nation = 'UNITED STATES' AND s_nation = 'UNITED STATES' AND d_year >= 1992 AND d_year <= 1997
GROUP BY c_city, s_city, d_year ORDER BY d_year ASC, revenue DESC;

-- name: q3.3
-- vary: UNITED KI1 | UNITED KI2 | UNITED ST3 | ARGENTINA4 | INDONESIA6 | MOZAMBIQU7 | SAUDI ARA8
-- vary: UNITED KI5 | UNITED KI0 | UNITED ST9
SELECT c_city, s_city, d_year, sum(lo_revenue) AS revenue
FROM lineorder, customer, supplier, dates
WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_orderdate = d_date
  AND (c_city = 'UNITED KI1' OR c_city = 'UNITED KI5') AND (s_city = 'UNITED KI1' OR s_city = 'UNITED KI5')
  AND d_year >= 1992 AND d_year <= 1997
GROUP BY c_city, s_city, d_year ORDER BY d_year ASC, revenue DESC;

-- name: q3.4
-- vary: Dec1997 | Jan1992 | Mar1993 | May1994 | Jul1995 | Sep1996 | Feb1998
-- vary: UNITED KI5 | UNITED KI0 | UNITED ST9
SELECT c_city, s_city, d_year, sum(lo_revenue) AS revenue
FROM lineorder, customer, supplier, dates
WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_orderdate = d_date
  AND (c_city = 'UNITED KI1' OR c_city = 'UNITED KI5') AND (s_city = 'UNITED KI1' OR s_city = 'UNITED KI5')
  AND d_yearmonth = 'Dec1997'
GROUP BY c_city, s_city, d_year ORDER BY d_year ASC, revenue DESC;

-- name: q4.1
-- vary: AMERICA | AFRICA | ASIA | EUROPE | MIDDLE EAST
-- vary: MFGR#2 | MFGR#3 | MFGR#4 | MFGR#5
SELECT d_year, c_nation, sum(lo_revenue - lo_supplycost) AS profit
FROM lineorder, dates, customer, supplier, part
WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_partkey = p_partkey AND lo_orderdate = d_date
  AND c_region = 'AMERICA' AND s_region = 'AMERICA' AND (p_mfgr = 'MFGR#1' OR p_mfgr = 'MFGR#2')
GROUP BY d_year, c_nation ORDER BY d_year, c_nation;

-- name: q4.2
-- vary: AMERICA | AFRICA | ASIA | EUROPE | MIDDLE EAST
-- vary: 1997 | 1996 | 1995 | 1994
SELECT d_year, s_nation, p_category, sum(lo_revenue - lo_supplycost) AS profit
FROM lineorder, dates, customer, supplier, part
WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_partkey = p_partkey AND lo_orderdate = d_date
  AND c_region = 'AMERICA' AND s_region = 'AMERICA' AND (d_year = 1997 OR d_year = 1998)
  AND (p_mfgr = 'MFGR#1' OR p_mfgr = 'MFGR#2')
GROUP BY d_year, s_nation, p_category ORDER BY d_year, s_nation, p_category;

-- name: q4.3
-- vary: MFGR#14 | MFGR#12 | MFGR#23 | MFGR#31 | MFGR#35 | MFGR#42 | MFGR#54
-- vary: UNITED STATES | CHINA | FRANCE
SELECT d_year, s_city, p_brand, sum(lo_revenue - lo_supplycost) AS profit
FROM lineorder, dates, customer, supplier, part
WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_partkey = p_partkey AND lo_orderdate = d_date
  AND c_region = 'AMERICA' AND s_nation = 'UNITED STATES' AND (d_year = 1997 OR d_year = 1998)
  AND p_category = 'MFGR#14'
GROUP BY d_year, s_city, p_brand ORDER BY d_year, s_city, p_brand;
