-- Revenue by country
SELECT country, COUNT(*) AS sales, SUM(amount) AS revenue
FROM sales JOIN shops ON shop_id = shops.id
GROUP BY country ORDER BY revenue DESC;

-- The best brands on Japan's web shops in December
SELECT brand, category, SUM(quantity) AS sold
FROM sales JOIN shops ON shop_id = shops.id JOIN products ON product_id = products.id
WHERE country = 'Japan' AND channel = 'web' AND dt >= DATE '2025-12-01'
GROUP BY brand, category ORDER BY sold DESC, brand LIMIT 3;

-- Years, with subtotals
SELECT year(dt) AS year, channel, SUM(amount) AS revenue
FROM sales WHERE channel <> 'shop'
GROUP BY ROLLUP (year(dt), channel) ORDER BY year, channel;

-- The cube does not have buyer_id, so this one reads the raw rows
SELECT buyer_id, SUM(amount) AS spent
FROM sales GROUP BY buyer_id ORDER BY spent DESC LIMIT 3;
