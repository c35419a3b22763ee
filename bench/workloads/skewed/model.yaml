# Paths are relative to this file, so the benchmark copies it into the data's folder.
project: bench
tables:
  events: {path: events.parquet}
  products: {path: products.parquet}
  stores: {path: stores.parquet}
models:
  star:
    fact: events
    joins:
      - {table: products, type: left, condition: events.product_sku = products.sku}
      - {table: stores, type: left, condition: events.store_code = stores.store}
