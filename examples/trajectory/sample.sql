-- Thirty days of made-up page views, with ten lookups. For each unit of the variable `scale` (1 if it is not set),
-- about five million views by a million visitors. A visit is one to four pages, each of which links to the next.

COPY (
  SELECT DATE '2025-03-01' + i::INT AS day, dayname(day) AS weekday, week(day) AS week, isodow(day) > 5 AS is_weekend
  FROM range(30) t(i)
) TO 'calendar.parquet';

COPY (
  SELECT i::INT AS id, ['home', 'search', 'product', 'reviews', 'offers', 'cart', 'account', 'help'][i + 1] AS section
  FROM range(8) t(i)
) TO 'sections.parquet';

COPY (
  SELECT i::INT AS id, (i % 8)::INT AS section_id, 'page-' || i AS title, 'template-' || i % 12 AS template
  FROM range(400) t(i)
) TO 'pages.parquet';

COPY (SELECT i::INT AS id, 'country-' || i AS country FROM range(10) t(i)) TO 'countries.parquet';

COPY (SELECT i::INT AS id, (i % 10)::INT AS country_id, 'region-' || i AS region FROM range(60) t(i)) TO 'regions.parquet';

COPY (
  SELECT i::INT AS id, (i % 60)::INT AS region_id, 'city-' || i AS city, (1 + i // 150)::INT AS tier FROM range(600) t(i)
) TO 'cities.parquet';

COPY (
  SELECT i::INT AS id, ['Android', 'iOS', 'Windows', 'macOS', 'Linux'][i % 5 + 1] AS os, 'brand-' || i % 20 AS brand
  FROM range(100) t(i)
) TO 'devices.parquet';

COPY (SELECT i::INT AS id, 'browser-' || i AS browser FROM range(8) t(i)) TO 'browsers.parquet';

COPY (
  SELECT i::INT AS id, ['search', 'social', 'email', 'display', 'affiliate', 'video'][i + 1] AS channel FROM range(6) t(i)
) TO 'channels.parquet';

COPY (SELECT i::INT AS id, (i % 6)::INT AS channel_id, 'campaign-' || i AS campaign FROM range(300) t(i)) TO 'campaigns.parquet';

-- Half the visits are a visitor's first; the others are returns, mostly by those who came early. A power of a
-- uniform number makes low ids the popular ones. A third of the visits come through no campaign.
COPY (
  SELECT DATE '2025-03-01' + (visit * 30 // visits)::INT AS dt, (hash(visit * 8 + 1) % 24)::INT AS hour, step,
         'v-' || lpad(hex(hash(visitor)), 16, '0') AS visitor_id, hash(visitor * 8 + 2) % 4 = 0 AS is_member,
         ((entry + stride * (step - 1)) % 400)::INT AS page_id,
         CASE WHEN step > 1 THEN (entry + stride * (step - 2)) % 400 END::INT AS previous_page_id,
         floor(600 * pow(hash(visitor * 8 + 3) / 2e19, 3))::INT AS city_id,
         floor(100 * pow(hash(visitor * 8 + 4) / 2e19, 2))::INT AS device_id,
         floor(8 * pow(hash(visitor * 8 + 5) / 2e19, 2))::INT AS browser_id,
         CASE WHEN hash(visit * 8 + 6) % 3 > 0 THEN floor(300 * pow(hash(visit * 8 + 7) / 2e19, 3)) END::INT AS campaign_id
  FROM (
    SELECT *, CASE WHEN visit % 2 = 0 THEN visit // 2 ELSE floor(visit / 2 * pow(hash(visit * 8) / 2e19, 2))::BIGINT END AS visitor,
           floor(400 * pow(hash(-visit * 2) / 2e19, 4))::INT AS entry, (1 + hash(-visit * 2 - 1) % 6)::INT AS stride
    FROM (
      SELECT (2020000 * coalesce(getvariable('scale'), 1))::BIGINT AS visits, i // 4 AS visit, (i % 4 + 1)::INT AS step
      FROM range((8080000 * coalesce(getvariable('scale'), 1))::BIGINT) t(i)))
  WHERE step <= 1 + hash(visit * 8 + 2) % 4
) TO 'views' (FORMAT parquet, PARTITION_BY (dt));
