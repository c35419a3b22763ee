-- The cuboid's cells as a sorted table, and the queries rewritten to read it.

CREATE TABLE cells AS
SELECT event_date, country, category, channel, device, campaign, product_sku, user_id, count(*) AS total_events,
       sum(amount)::DECIMAL(18, 2) AS total_amount, sum(quantity)::BIGINT AS total_quantity
FROM star GROUP BY ALL ORDER BY ALL;

-- name: total
SELECT sum(total_events), sum(total_amount), sum(total_quantity) FROM cells;

-- name: leading
SELECT event_date, sum(total_amount) FROM cells GROUP BY event_date;

-- name: middle
SELECT category, channel, sum(total_events), sum(total_amount) FROM cells GROUP BY category, channel;

-- name: filter on leading
SELECT campaign, sum(total_quantity) FROM cells WHERE event_date >= DATE '2025-04-01' GROUP BY campaign;

-- name: filter on trailing
SELECT country, sum(total_amount) FROM cells WHERE product_sku < 'SKU-6' AND device <> 'tv' GROUP BY country;

-- name: top users
SELECT user_id, sum(total_quantity) AS bought FROM cells WHERE channel <> 'print'
GROUP BY user_id ORDER BY bought DESC, user_id LIMIT 20;
