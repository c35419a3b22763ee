SELECT channel, SUM(amount) FROM sales WHERE dt >= DATE '2025-01-01' GROUP BY channel;
SELECT brand, SUM(quantity) FROM sales JOIN products ON product_id = id GROUP BY brand;
