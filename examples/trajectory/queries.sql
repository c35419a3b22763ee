-- name: visitors of a month
SELECT count(*) AS views, count(DISTINCT visitor_id) AS visitors FROM views;

-- name: by week
SELECT week, count(*) AS views, count(DISTINCT visitor_id) AS visitors
FROM views JOIN calendar ON dt = day GROUP BY week ORDER BY week;

-- name: busiest pages of a day
-- vary: 2025-03-10 | 2025-03-11 | 2025-03-12
SELECT title, count(*) AS views, count(DISTINCT visitor_id) AS visitors
FROM traffic WHERE dt = DATE '2025-03-10' GROUP BY title ORDER BY visitors DESC, title LIMIT 10;

-- name: where a page's visitors came from
-- vary: page-5 | page-6 | page-7
SELECT previous_page_id, count(DISTINCT visitor_id) AS visitors
FROM traffic WHERE title = 'page-5' AND step > 1 GROUP BY previous_page_id ORDER BY visitors DESC;

-- name: regions of a country
-- vary: country-1 | country-2 | country-3
SELECT region, count(*) AS views, count(DISTINCT visitor_id) AS visitors
FROM views JOIN cities ON city_id = cities.id JOIN regions ON region_id = regions.id
     JOIN countries ON country_id = countries.id
WHERE country = 'country-1' GROUP BY region ORDER BY region;

-- name: channels in a week
-- vary: Android | iOS | Windows
SELECT channel, is_member, count(DISTINCT visitor_id) AS visitors
FROM traffic WHERE dt BETWEEN DATE '2025-03-10' AND DATE '2025-03-16' AND os = 'Android' GROUP BY ALL ORDER BY ALL;

-- name: retention
SELECT intersect_count(visitor_id, dt, ['2025-03-01']) AS first_day,
       intersect_count(visitor_id, dt, ['2025-03-01', '2025-03-02']) AS next_day,
       intersect_count(visitor_id, dt, ['2025-03-01', '2025-03-08']) AS a_week_later
FROM views WHERE dt <= DATE '2025-03-08';

-- name: funnel
-- vary: 2025-03-20 | 2025-03-21 | 2025-03-22
SELECT intersect_count(visitor_id, section, ['home|search']) AS arrived,
       intersect_count(visitor_id, section, ['home|search', 'product']) AS looked,
       intersect_count(visitor_id, section, ['home|search', 'product', 'cart']) AS chose
FROM traffic WHERE dt = DATE '2025-03-20';
