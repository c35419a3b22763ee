-- A year of orders, with long string keys, a composite key, doubles, timestamps and free text. One million rows
-- for each unit of the variable `scale`. Run by DuckDB; writes Parquet into the current folder.

CREATE MACRO uniform(i, salt) AS (hash(i * 64 + salt) >> 11) / 9007199254740992.0;
CREATE MACRO pick(i, salt, n) AS floor(uniform(i, salt) * n)::INT;
CREATE MACRO zipf(i, salt, n) AS floor(pow(n + 1, uniform(i, salt)))::INT - 1;
CREATE MACRO article(i) AS 'catalogue/items/' || left(md5(i::VARCHAR), 12);

SET VARIABLE orders = (1000000 * getvariable('scale'))::BIGINT;

COPY (
  SELECT article(i) AS article, 'brand ' || zipf(i, 1, 300) AS brand, 'category ' || pick(i, 2, 25) AS category
  FROM range(100000) t(i)
) TO 'articles.parquet';

COPY (
  SELECT (i // 500)::INT AS site, 'shelf ' || i % 500 AS place, 'zone ' || pick(i, 3, 60) AS zone
  FROM range(50000) t(i)
) TO 'shelves.parquet';

COPY (
  SELECT moment::DATE AS order_date, moment AS order_time,
         md5(pick(i, 4, getvariable('orders') // 4)::VARCHAR) AS customer,
         article(zipf(i, 5, 100000)) AS item,
         pick(i, 6, 100) AS warehouse, 'shelf ' || pick(i, 7, 500) AS shelf,
         pick(i, 8, getvariable('orders') // 20)::BIGINT * 7919 AS account,
         ['open', 'paid', 'sent', 'returned'][1 + zipf(i, 9, 4)] AS status,
         1 + zipf(i, 10, 50) AS quantity,
         ((100 + zipf(i, 11, 90000)) * 0.01)::DECIMAL(12, 2) AS price,
         CASE WHEN uniform(i, 12) > 0.1 THEN round(uniform(i, 13) * 40, 3) END AS weight,
         'Leave at door ' || pick(i, 14, 1000000) || ', ring "twice"' AS note
  FROM (
    SELECT i, TIMESTAMP '2025-01-01' + to_seconds(i * 31536000 // getvariable('orders')) AS moment
    FROM range(getvariable('orders')) t(i))
) TO 'orders.parquet';
