-- The cuboid's cells as a sorted table, and the queries rewritten to read it.

CREATE TABLE cells AS
SELECT d_year, c_nation, s_nation, p_category, lo_shipmode, lo_discount, count(*) AS total_rows,
       sum(lo_revenue)::BIGINT AS total_revenue, sum(lo_supplycost)::BIGINT AS total_cost
FROM star GROUP BY ALL ORDER BY ALL;

-- name: total
SELECT sum(total_rows), sum(total_revenue), sum(total_cost) FROM cells;

-- name: leading
SELECT d_year, c_nation, sum(total_revenue) FROM cells GROUP BY d_year, c_nation;

-- name: trailing
SELECT lo_shipmode, lo_discount, sum(total_rows), sum(total_revenue) FROM cells GROUP BY lo_shipmode, lo_discount;

-- name: filter on leading
SELECT p_category, sum(total_revenue), sum(total_cost) FROM cells
WHERE d_year BETWEEN 1993 AND 1996 GROUP BY p_category;

-- name: filter on trailing
SELECT s_nation, sum(total_revenue) FROM cells
WHERE lo_discount BETWEEN 2 AND 7 AND lo_shipmode <> 'AIR' GROUP BY s_nation;

-- name: many groups
SELECT c_nation, s_nation, p_category, lo_shipmode, sum(total_revenue) AS revenue FROM cells
WHERE lo_discount <> 5 GROUP BY c_nation, s_nation, p_category, lo_shipmode
ORDER BY revenue DESC, c_nation, s_nation, p_category, lo_shipmode LIMIT 20;
