# One cuboid for each of the peers' rollup tables, in the same key order.
project: bench
cubes:
  bench:
    model: star
    dimensions: [event_date, channel, device, campaign, user_id, product_sku, store_code,
                 department, category, brand, region, country, city]
    measures: ["COUNT(*)", "SUM(amount)", "COUNT(amount)", "SUM(quantity)"]
    cuboids:
      - [channel, event_date]
      - [country, event_date, category]
      - [category, region, brand]
      - [user_id, event_date, product_sku, store_code, campaign]
      - [campaign, device, channel]
      - [device, region, department]
      - [country, device, city]
      - [brand, event_date]
      - [user_id, channel]
