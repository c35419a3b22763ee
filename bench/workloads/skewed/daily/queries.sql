-- name: small, and touching every segment
-- vary: phone | desktop | tablet | tv | kiosk
SELECT channel, sum(amount) FROM events WHERE device = 'phone' GROUP BY channel;

-- name: through a lookup
SELECT event_date, count(*), sum(quantity) FROM events JOIN products ON product_sku = sku GROUP BY event_date;
