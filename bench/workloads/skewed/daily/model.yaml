# The same model over a folder with one Hive partition a day. The benchmark copies it beside that folder.
project: bench
tables:
  events: {path: events/}
  products: {path: products.parquet}
  stores: {path: stores.parquet}
models:
  star:
    fact: events
    joins:
      - {table: products, type: left, condition: events.product_sku = products.sku}
      - {table: stores, type: left, condition: events.store_code = stores.store}
    partition: {column: event_date}
