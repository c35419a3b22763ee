# Paths are relative to this file, so the benchmark copies it into the data's folder.
project: bench
tables:
  lineorder: {path: lineorder.parquet}
  dates: {path: dates.parquet}
  customer: {path: customer.parquet}
  supplier: {path: supplier.parquet}
  part: {path: part.parquet}
models:
  star:
    fact: lineorder
    joins:
      - {table: dates, type: inner, condition: lineorder.lo_orderdate = dates.d_date}
      - {table: customer, type: inner, condition: lineorder.lo_custkey = customer.c_custkey}
      - {table: supplier, type: inner, condition: lineorder.lo_suppkey = supplier.s_suppkey}
      - {table: part, type: inner, condition: lineorder.lo_partkey = part.p_partkey}
