project: bench
cubes:
  bench:
    model: star
    dimensions: [day, channel, country, category]
    measures: ["COUNT(*)", "SUM(amount)", "SUM(quantity)"]
    cuboids: [[day, channel, country, category], [day, channel], [country, category], [channel], []]
