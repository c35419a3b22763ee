-- name: total
SELECT count(*), sum(lo_revenue), sum(lo_supplycost) FROM lineorder;

-- name: leading
SELECT d_year, c_nation, sum(lo_revenue)
FROM lineorder JOIN dates ON lo_orderdate = d_date JOIN customer ON lo_custkey = c_custkey
GROUP BY d_year, c_nation;

-- name: trailing
SELECT lo_shipmode, lo_discount, count(*), sum(lo_revenue) FROM lineorder GROUP BY lo_shipmode, lo_discount;

-- name: filter on leading
-- vary: 1993 AND 1996 | 1992 AND 1995 | 1994 AND 1997
SELECT p_category, sum(lo_revenue), sum(lo_supplycost)
FROM lineorder JOIN dates ON lo_orderdate = d_date JOIN part ON lo_partkey = p_partkey
WHERE d_year BETWEEN 1993 AND 1996 GROUP BY p_category;

-- name: filter on trailing
-- vary: 2 AND 7 | 1 AND 6 | 3 AND 8
-- vary: AIR | MAIL | SHIP | TRUCK
SELECT s_nation, sum(lo_revenue) FROM lineorder JOIN supplier ON lo_suppkey = s_suppkey
WHERE lo_discount BETWEEN 2 AND 7 AND lo_shipmode <> 'AIR' GROUP BY s_nation;

-- name: many groups
-- vary: <> 5 | <> 4 | <> 6 | <> 7 | <> 8
SELECT c_nation, s_nation, p_category, lo_shipmode, sum(lo_revenue) AS revenue
FROM lineorder JOIN customer ON lo_custkey = c_custkey JOIN supplier ON lo_suppkey = s_suppkey
JOIN part ON lo_partkey = p_partkey
WHERE lo_discount <> 5 GROUP BY c_nation, s_nation, p_category, lo_shipmode
ORDER BY revenue DESC, c_nation, s_nation, p_category, lo_shipmode LIMIT 20;
