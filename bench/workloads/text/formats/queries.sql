-- name: count
SELECT COUNT(*) FROM orders;

-- name: sums
SELECT country, SUM(amount), SUM(quantity) FROM orders WHERE day >= DATE '2023-03-01' GROUP BY country;

-- name: strings
SELECT COUNT(DISTINCT customer) FROM orders WHERE note LIKE '%door%';

-- name: every column
SELECT channel, country, MAX(id), MIN(day), MAX(placed), MAX(category), MIN(customer), SUM(quantity), SUM(amount),
    MAX(weight), COUNT(note)
FROM orders GROUP BY channel, country;
