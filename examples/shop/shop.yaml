project: shop
tables:
  sales: {path: sales.parquet}
  shops: {path: shops.csv}
  products: {path: products.parquet}
models:
  sales_star:
    fact: sales
    joins:
      - {table: shops, type: left, condition: sales.shop_id = shops.id}
      - {table: products, type: left, condition: sales.product_id = products.id}
cubes:
  sales_cube:
    model: sales_star
    dimensions: [dt, channel, country, city, category, brand]
    measures: ["SUM(amount)", "SUM(quantity)"]
    aggregation_groups:
      - includes: [dt, channel, country, city, category, brand]
        hierarchies: [[country, city], [category, brand]]
