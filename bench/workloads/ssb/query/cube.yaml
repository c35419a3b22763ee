# One cuboid for each of the peers' rollup tables, in the same key order.
project: bench
cubes:
  bench:
    model: star
    dimensions: [d_year, d_yearmonthnum, d_yearmonth, d_weeknuminyear, lo_discount, lo_quantity,
                 c_region, c_nation, c_city, s_region, s_nation, s_city, p_mfgr, p_category, p_brand]
    measures: ["SUM(lo_extendedprice::BIGINT * lo_discount)", "SUM(lo_revenue)", "SUM(lo_revenue - lo_supplycost)"]
    cuboids:
      - [d_year, lo_discount, lo_quantity]
      - [d_yearmonthnum, lo_discount, lo_quantity]
      - [d_year, d_weeknuminyear, lo_discount, lo_quantity]
      - [s_region, p_category, d_year, p_brand]
      - [s_region, p_brand, d_year]
      - [c_region, s_region, d_year, c_nation, s_nation]
      - [c_nation, s_nation, d_year, c_city, s_city]
      - [c_city, s_city, d_year]
      - [d_yearmonth, c_city, s_city, d_year]
      - [c_region, s_region, p_mfgr, d_year, c_nation]
      - [c_region, s_region, p_mfgr, d_year, s_nation, p_category]
      - [c_region, s_nation, p_category, d_year, s_city, p_brand]
