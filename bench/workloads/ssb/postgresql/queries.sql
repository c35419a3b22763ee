-- name: totals
SELECT d_year, c_nation, lo_shipmode, COUNT(*), SUM(lo_revenue), SUM(lo_supplycost) FROM star GROUP BY ALL ORDER BY ALL;
