project: bench
tables:
  orders: {path: orders.parquet, columns: {amount: "DECIMAL(12,2)"}}
models:
  star: {fact: orders, joins: []}
