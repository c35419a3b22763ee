# Nearly one cell a row.
project: bench
cubes:
  bench:
    model: star
    dimensions: [lo_orderdate, lo_custkey, lo_partkey]
    measures: ["COUNT(*)", "SUM(lo_revenue)", "SUM(lo_supplycost)", "SUM(lo_quantity)"]
    cuboids:
      - [lo_orderdate, lo_custkey, lo_partkey]
