-- The other files that the manual names, made from those of examples/shop.
COPY (FROM read_parquet('sales.parquet')) TO 'sales.csv';
COPY (FROM read_parquet('sales.parquet') WHERE dt < DATE '2024-02-01') TO 'data/sales' (FORMAT parquet, PARTITION_BY (dt));
COPY (FROM read_parquet('sales.parquet')) TO 'data/sales.parquet';
COPY (FROM read_parquet('products.parquet')) TO 'data/products.parquet';
COPY (FROM read_csv('shops.csv')) TO 'data/shops.csv';
COPY (SELECT *, '31/01/2020' AS opened FROM read_csv('shops.csv')) TO 'exports/2024/shops.csv.gz';
