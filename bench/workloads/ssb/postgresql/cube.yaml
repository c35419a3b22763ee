project: bench
cubes:
  bench:
    model: star
    dimensions: [d_year, c_nation, s_nation, lo_shipmode, lo_discount]
    measures: ["COUNT(*)", "SUM(lo_revenue)", "SUM(lo_supplycost)"]
    aggregation_groups:
      - includes: [d_year, c_nation, s_nation, lo_shipmode, lo_discount]
