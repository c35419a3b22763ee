-- A year of a shop's events, with what SSB lacks: Zipf-distributed values, string keys, NULLs, keys that match
-- no lookup row, and (at scale 10) a million users. Three million rows for each unit of the variable `scale`.
-- Run by DuckDB; writes Parquet into the current folder.

CREATE MACRO uniform(i, salt) AS (hash(i * 64 + salt) >> 11) / 9007199254740992.0;
-- A rank below n; rank k comes up in proportion to 1 / (k + 1).
CREATE MACRO zipf(i, salt, n) AS floor(pow(n + 1, uniform(i, salt)))::INT - 1;
CREATE MACRO or_null(i, salt, share, value) AS CASE WHEN uniform(i, salt) >= share THEN value END;
-- Scatters ranks, so that the common values are not neighbours in sort order.
CREATE MACRO code(prefix, rank) AS prefix || lpad((rank::BIGINT * 7368787 % 99999989)::VARCHAR, 8, '0');

SET VARIABLE events = (3000000 * getvariable('scale'))::BIGINT;
SET VARIABLE users = (200000 * getvariable('scale'))::INT;
SET VARIABLE visits_a_day = greatest(1, getvariable('events') // 365 // 4);

-- One product in 50 and one store in 40 is missing from its lookup.
COPY (
  SELECT code('SKU-', i) AS sku, 'brand-' || zipf(i, 1, 2000) AS brand,
         or_null(i, 2, 0.02, 'category-' || zipf(i, 3, 40)) AS category,
         'department-' || zipf(i, 3, 40) % 8 AS department
  FROM range(200000) t(i) WHERE i % 50 <> 49
) TO 'products.parquet';

COPY (
  SELECT code('ST-', i) AS store, 'city-' || place AS city, 'country-' || place % 30 AS country,
         'region-' || place % 6 AS region
  FROM (SELECT i, zipf(i, 4, 500) AS place FROM range(2000) t(i)) WHERE i % 40 <> 39
) TO 'stores.parquet';

-- A visit has four events on average, spread through its day.
COPY (
  SELECT DATE '2025-01-01' + day::INT AS event_date,
         code('user-', zipf(visit, 6, getvariable('users'))) AS user_id,
         code('SKU-', zipf(visit, 7, 200000)) AS product_sku,
         or_null(visit, 8, 0.02, code('ST-', zipf(visit, 9, 2000))) AS store_code,
         or_null(visit, 10, 0.3, 'campaign-' || zipf(visit, 11, 5000)) AS campaign,
         or_null(visit, 12, 0.05, ['search', 'direct', 'social', 'email', 'display', 'affiliate', 'video', 'print'][
           1 + zipf(visit, 13, 8)]) AS channel,
         ['phone', 'desktop', 'tablet', 'tv', 'kiosk'][1 + zipf(visit, 14, 5)] AS device,
         ['card', 'wallet', 'transfer', 'cash', 'voucher', 'invoice'][1 + zipf(visit, 15, 6)] AS payment,
         1 + zipf(i, 16, 20) AS quantity,
         or_null(i, 17, 0.03, ((99 + zipf(i, 18, 100000)) * 0.01)::DECIMAL(12, 2)) AS amount
  FROM (
    SELECT i, i * 365 // getvariable('events') AS day,
           day * getvariable('visits_a_day') + floor(uniform(i, 5) * getvariable('visits_a_day'))::BIGINT AS visit
    FROM range(getvariable('events')) t(i))
) TO 'events.parquet';
