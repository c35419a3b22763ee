# Paths are relative to this file, so the benchmark copies it into the data's folder.
project: bench
tables:
  visits: {path: visits.parquet}
models:
  star: {fact: visits, joins: []}
