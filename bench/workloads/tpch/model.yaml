# The tables of TPC-H, as tpchgen-cli writes them. The advisor finds the models.
project: bench
tables:
  customer: {path: customer.parquet}
  lineitem: {path: lineitem.parquet}
  nation: {path: nation.parquet}
  orders: {path: orders.parquet}
  part: {path: part.parquet}
  partsupp: {path: partsupp.parquet}
  region: {path: region.parquet}
  supplier: {path: supplier.parquet}
