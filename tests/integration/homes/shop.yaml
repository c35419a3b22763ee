# A home stores whole paths. These lead to the current folder, wherever that is.
project: shop
tables:
  sales: {path: /proc/self/cwd/sales/, columns: {amount: "DECIMAL(9,2)"}}
  shops: {path: /proc/self/cwd/shops.csv}
models:
  star:
    fact: sales
    joins: [{table: shops, type: left, condition: sales.shop_id = shops.id}]
    partition: {column: dt}
cubes:
  exact:
    model: star
    dimensions: [dt, channel, shop_id, shops.country]
    derived: [shops.manager]
    extended: {channel_name: channel}
    measures: [SUM(amount), SUM(weight), MIN(buyer), MAX(amount), STDDEV(weight), COUNT(DISTINCT buyer), "TOP_N(amount, product, 20)"]
    cuboids: [[dt, channel, shop_id, country], [dt], []]
    # Unpacked files count as changed.
    freeze_after: 1d
  sketches:
    model: star
    dimensions: [channel]
    measures: ["APPROX_COUNT_DISTINCT(buyer, 12)", "COUNT_DISTINCT_HLL(product, 10)", "PERCENTILE_APPROX(weight, 0.5, 50)"]
    freeze_after: 1d
