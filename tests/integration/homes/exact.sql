SELECT dt, COUNT(*), SUM(amount), MIN(buyer), MAX(amount), COUNT(DISTINCT buyer) FROM sales GROUP BY 1 ORDER BY 1;
SELECT channel_name, SUM(weight), COUNT(weight), ROUND(STDDEV(weight), 6) FROM sales GROUP BY 1 ORDER BY 1;
SELECT country, manager, SUM(amount) FROM sales LEFT JOIN shops ON shop_id = id GROUP BY 1, 2 ORDER BY 1, 2;
SELECT COUNT(DISTINCT buyer) FROM sales;
SELECT product, SUM(amount) FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 3;
