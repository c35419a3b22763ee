-- name: by the first dimension
SELECT lo_orderdate, count(*), sum(lo_revenue) FROM lineorder GROUP BY lo_orderdate;

-- name: by the last
SELECT lo_partkey, sum(lo_supplycost), sum(lo_quantity) FROM lineorder WHERE lo_partkey < 1000 GROUP BY lo_partkey;
