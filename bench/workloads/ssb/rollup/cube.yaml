# One large cuboid, so that every query has to aggregate its cells.
project: bench
cubes:
  bench:
    model: star
    dimensions: [d_year, c_nation, s_nation, p_category, lo_shipmode, lo_discount]
    measures: ["COUNT(*)", "SUM(lo_revenue)", "SUM(lo_supplycost)"]
    cuboids:
      - [d_year, c_nation, s_nation, p_category, lo_shipmode, lo_discount]
