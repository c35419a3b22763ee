# One cuboid, so that every query has to unite as many bitmaps as ClickHouse does.
project: bench
cubes:
  bench:
    model: star
    dimensions: [day, channel]
    measures: ["COUNT(DISTINCT user_name)"]
    cuboids: [[day, channel]]
