-- Made-up data: ten million sales in two years, of 5,000 products in 400 shops.

COPY (
  SELECT i::INTEGER AS id, place[1] AS city, place[2] AS country
  FROM (SELECT i, [['Berlin', 'Germany'], ['Hamburg', 'Germany'], ['Munich', 'Germany'], ['Paris', 'France'],
                   ['Lyon', 'France'], ['Tokyo', 'Japan'], ['Osaka', 'Japan'], ['Recife', 'Brazil'],
                   ['Salvador', 'Brazil'], ['Mumbai', 'India'], ['Pune', 'India'], ['Toronto', 'Canada']
                  ][1 + (hash(i) % 12)::INTEGER] AS place
        FROM range(400) t(i))
) TO 'shops.csv';

COPY (
  SELECT i::INTEGER AS id, 'Brand ' || (1 + i % 40) AS brand,
         ['Audio', 'Books', 'Games', 'Garden', 'Kitchen', 'Office', 'Sports', 'Toys'][1 + i % 8] AS category
  FROM range(5000) t(i)
) TO 'products.parquet';

COPY (
  SELECT DATE '2024-01-01' + (731 * pow(i / 1e7, 0.8) - 0.5)::INTEGER AS dt,
         (hash(i * 8) % 400)::INTEGER AS shop_id,
         (hash(i * 8 + 1) % (1 + hash(i * 8 + 2) % 5000))::INTEGER AS product_id,
         ['shop', 'shop', 'shop', 'web', 'web', 'app'][1 + (hash(i * 8 + 3) % 6)::INTEGER] AS channel,
         (hash(i * 8 + 4) % 500000)::INTEGER AS buyer_id,
         1 + (hash(i * 8 + 5) % 4)::INTEGER AS quantity,
         (quantity * (4.99 + product_id % 8 * 5 + product_id % 7))::DECIMAL(10, 2) AS amount
  FROM range(10000000) t(i)
) TO 'sales.parquet';
