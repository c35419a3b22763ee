# All 64 cuboids of six dimensions, two with a cell or more for each user, and a base cuboid with a key of 92 bits.
project: bench
cubes:
  bench:
    model: star
    dimensions: [event_date, country, category, channel, device, payment, store_code, campaign, product_sku, user_id]
    measures: ["COUNT(*)", "SUM(amount)", "SUM(quantity)"]
    aggregation_groups:
      - includes: [event_date, country, category, channel, device, payment]
    cuboids: [[], [user_id], [channel, user_id]]
