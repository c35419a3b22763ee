# One large cuboid with a key of 78 bits, so that every query has to aggregate its cells.
project: bench
cubes:
  bench:
    model: star
    dimensions: [event_date, country, category, channel, device, campaign, product_sku, user_id]
    measures: ["COUNT(*)", "SUM(amount)", "SUM(quantity)"]
    cuboids:
      - [event_date, country, category, channel, device, campaign, product_sku, user_id]
