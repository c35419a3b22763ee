# A cube that is small beside its rows, as most are.
project: bench
cubes:
  bench:
    model: star
    dimensions: [event_date, region, department, channel, device]
    measures: ["COUNT(*)", "SUM(amount)", "SUM(quantity)"]
    aggregation_groups:
      - includes: [event_date, region, department, channel, device]
