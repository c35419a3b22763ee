# Paths are relative to this file, so the benchmark copies it into the data's folder.
project: bench
tables:
  orders: {path: orders.parquet}
  articles: {path: articles.parquet}
  shelves: {path: shelves.parquet}
models:
  star:
    fact: orders
    joins:
      - {table: articles, type: inner, condition: orders.item = articles.article}
      - {table: shelves, type: inner, condition: orders.warehouse = shelves.site AND orders.shelf = shelves.place}
