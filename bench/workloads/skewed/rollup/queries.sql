-- name: total
SELECT count(*), sum(amount), sum(quantity) FROM events;

-- name: leading
SELECT event_date, sum(amount) FROM events GROUP BY event_date;

-- name: middle
SELECT category, channel, count(*), sum(amount) FROM events LEFT JOIN products ON product_sku = sku
GROUP BY category, channel;

-- name: filter on leading
-- vary: 2025-04-01 | 2025-03-20 | 2025-03-25 | 2025-04-05 | 2025-04-10
SELECT campaign, sum(quantity) FROM events WHERE event_date >= DATE '2025-04-01' GROUP BY campaign;

-- name: filter on trailing
-- vary: SKU-6 | SKU-5 | SKU-7
-- vary: tv | tablet | kiosk | desktop
SELECT country, sum(amount) FROM events LEFT JOIN stores ON store_code = store
WHERE product_sku < 'SKU-6' AND device <> 'tv' GROUP BY country;

-- name: top users
-- vary: print | video | email | display | affiliate
SELECT user_id, sum(quantity) AS bought FROM events WHERE channel <> 'print'
GROUP BY user_id ORDER BY bought DESC, user_id LIMIT 20;
