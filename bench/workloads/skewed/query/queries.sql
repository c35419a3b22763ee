-- What a dashboard asks of the shop's events.

-- name: daily trend
-- vary: search | direct | social | email | display | affiliate | video
-- vary: 2025-03 | 2025-07 | 2025-10
SELECT event_date, count(*), sum(amount) FROM events
WHERE channel = 'search' AND event_date BETWEEN DATE '2025-03-01' AND DATE '2025-03-31'
GROUP BY event_date ORDER BY event_date;

-- name: categories in a country
-- vary: country-0 | country-1 | country-2 | country-3 | country-5 | country-8 | country-13
-- vary: 2025-10-01 | 2025-09-15 | 2025-10-15
SELECT category, sum(amount) AS revenue
FROM events LEFT JOIN products ON product_sku = sku LEFT JOIN stores ON store_code = store
WHERE country = 'country-0' AND event_date >= DATE '2025-10-01'
GROUP BY category ORDER BY revenue DESC;

-- name: top brands
-- vary: category-0 | category-1 | category-2 | category-3 | category-5 | category-8 | category-13
-- vary: region-0 | region-1 | region-2
SELECT brand, sum(quantity) AS sold
FROM events JOIN products ON product_sku = sku JOIN stores ON store_code = store
WHERE category = 'category-0' AND region = 'region-0'
GROUP BY brand ORDER BY sold DESC, brand LIMIT 10;

-- name: one user's history
-- vary: user-68787803 | user-53181710 | user-74454394 | user-32605866 | user-27636115 | user-59545141 | user-28332955
-- vary: 2025-02-01 | 2025-03-01 | 2025-04-01
SELECT event_date, product_sku, store_code, campaign, sum(amount) FROM events
WHERE user_id = 'user-68787803' AND event_date >= DATE '2025-02-01'
GROUP BY event_date, product_sku, store_code, campaign ORDER BY event_date, product_sku;

-- name: no campaign
-- vary: phone | desktop | tablet | tv | kiosk
-- vary: print | video | email | display
SELECT channel, count(*), sum(amount) FROM events
WHERE campaign IS NULL AND device = 'phone' AND channel IS DISTINCT FROM 'print'
GROUP BY channel ORDER BY channel;

-- name: unmatched keys
-- vary: phone | desktop | tablet | tv | kiosk
-- vary: department-7 | department-6 | department-5 | department-4
SELECT region, department, sum(amount)
FROM events JOIN products ON product_sku = sku LEFT JOIN stores ON store_code = store
WHERE device = 'phone' AND department <> 'department-7'
GROUP BY region, department ORDER BY region, department;

-- name: campaign prefix
-- vary: campaign-12 | campaign-17 | campaign-21 | campaign-28 | campaign-33 | campaign-39 | campaign-44
-- vary: phone | desktop | tablet
SELECT campaign, sum(amount) AS revenue FROM events
WHERE campaign LIKE 'campaign-12%' AND device = 'phone'
GROUP BY campaign ORDER BY revenue DESC;

-- name: average by city
-- vary: country-0 | country-1 | country-2 | country-3 | country-5 | country-8 | country-13
-- vary: phone | desktop | tablet
SELECT city, avg(amount) FROM events JOIN stores ON store_code = store
WHERE country = 'country-0' AND device = 'phone'
GROUP BY city ORDER BY city;

-- name: brand by month
-- vary: brand-0 | brand-1 | brand-2 | brand-3 | brand-5 | brand-8 | brand-13
-- vary: 2025-01-01 | 2025-01-08 | 2025-01-15
SELECT month(event_date) AS month_of_year, sum(quantity) FROM events JOIN products ON product_sku = sku
WHERE brand = 'brand-0' AND event_date >= DATE '2025-01-01'
GROUP BY month_of_year ORDER BY month_of_year;

-- name: a few users
-- vary: user-68787803 | user-53181710 | user-74454394 | user-32605866 | user-27636115 | user-59545141 | user-28332955
-- vary: user-68439383 | user-58151461 | user-19090293
SELECT user_id, channel, count(*), sum(amount) FROM events
WHERE user_id IN ('user-68787803', 'user-68439383', 'user-00000000')
GROUP BY user_id, channel ORDER BY user_id, channel;
