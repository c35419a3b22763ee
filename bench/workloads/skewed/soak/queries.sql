-- A dashboard on the cube of ../daily. It stays within 2025, so the days added meanwhile change no answer.

-- name: a year by channel
-- vary: phone | desktop | tablet | tv | kiosk
SELECT channel, sum(amount) FROM events WHERE device = 'phone' AND event_date < '2026-01-01' GROUP BY channel;

-- name: a month by day
-- vary: 2025-01 | 2025-03 | 2025-06
SELECT event_date, count(*), sum(quantity) FROM events
WHERE event_date BETWEEN '2025-01-01' AND '2025-01-30' GROUP BY event_date;

-- name: a week through a lookup
-- vary: 2025-02 | 2025-01 | 2025-04 | 2025-07 | 2025-11
SELECT department, sum(amount) FROM events JOIN products ON product_sku = sku
WHERE event_date BETWEEN '2025-02-01' AND '2025-02-07' GROUP BY department;
