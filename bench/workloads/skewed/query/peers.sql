-- A rollup table for each query, sorted with the filter's columns first, and the queries rewritten to read them.

CREATE TEMP TABLE visits AS
SELECT * FROM (
  SELECT event_date, channel, device, campaign, user_id, product_sku, store_code, count(*) AS events,
         sum(amount)::DECIMAL(18, 2) AS amount, count(amount) AS amounts, sum(quantity)::BIGINT AS quantity
  FROM events GROUP BY ALL)
LEFT JOIN products ON product_sku = sku LEFT JOIN stores ON store_code = store;

CREATE TABLE by_day AS
SELECT channel, event_date, sum(events)::BIGINT AS total_events, sum(amount)::DECIMAL(18, 2) AS total_amount
FROM visits GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_category AS
SELECT country, event_date, category, sum(amount)::DECIMAL(18, 2) AS total_amount
FROM visits GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_brand AS
SELECT category, region, brand, sum(quantity)::BIGINT AS total_quantity
FROM visits GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_visit AS
SELECT user_id, event_date, product_sku, store_code, campaign, sum(amount)::DECIMAL(18, 2) AS total_amount
FROM visits GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_campaign AS
SELECT campaign, device, channel, sum(events)::BIGINT AS total_events, sum(amount)::DECIMAL(18, 2) AS total_amount
FROM visits GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_department AS
SELECT device, region, department, sum(amount)::DECIMAL(18, 2) AS total_amount
FROM visits WHERE sku IS NOT NULL GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_city AS
SELECT country, device, city, sum(amount)::DECIMAL(18, 2) AS total_amount, sum(amounts)::BIGINT AS total_amounts
FROM visits GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_brand_day AS
SELECT brand, event_date, sum(quantity)::BIGINT AS total_quantity
FROM visits GROUP BY ALL ORDER BY ALL;

CREATE TABLE by_user AS
SELECT user_id, channel, sum(events)::BIGINT AS total_events, sum(amount)::DECIMAL(18, 2) AS total_amount
FROM visits GROUP BY ALL ORDER BY ALL;

-- name: daily trend
SELECT event_date, total_events, total_amount FROM by_day
WHERE channel = 'search' AND event_date BETWEEN DATE '2025-03-01' AND DATE '2025-03-31' ORDER BY event_date;

-- name: categories in a country
SELECT category, sum(total_amount) AS revenue FROM by_category
WHERE country = 'country-0' AND event_date >= DATE '2025-10-01' GROUP BY category ORDER BY revenue DESC;

-- name: top brands
SELECT brand, total_quantity FROM by_brand WHERE category = 'category-0' AND region = 'region-0'
ORDER BY total_quantity DESC, brand LIMIT 10;

-- name: one user's history
SELECT event_date, product_sku, store_code, campaign, total_amount FROM by_visit
WHERE user_id = 'user-68787803' AND event_date >= DATE '2025-02-01' ORDER BY event_date, product_sku;

-- name: no campaign
SELECT channel, total_events, total_amount FROM by_campaign
WHERE campaign IS NULL AND device = 'phone' AND (channel IS NULL OR channel <> 'print') ORDER BY channel;

-- name: unmatched keys
SELECT region, department, total_amount FROM by_department
WHERE device = 'phone' AND department <> 'department-7' ORDER BY region, department;

-- name: campaign prefix
SELECT campaign, sum(total_amount) AS revenue FROM by_campaign
WHERE campaign LIKE 'campaign-12%' AND device = 'phone' GROUP BY campaign ORDER BY revenue DESC;

-- name: average by city
SELECT city, total_amount::DOUBLE / total_amounts FROM by_city
WHERE country = 'country-0' AND device = 'phone' ORDER BY city;

-- name: brand by month
SELECT month(event_date) AS month_of_year, sum(total_quantity) FROM by_brand_day
WHERE brand = 'brand-0' AND event_date >= DATE '2025-01-01' GROUP BY month_of_year ORDER BY month_of_year;

-- name: a few users
SELECT user_id, channel, total_events, total_amount FROM by_user
WHERE user_id IN ('user-68787803', 'user-68439383', 'user-00000000') ORDER BY user_id, channel;
