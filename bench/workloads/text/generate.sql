-- Orders as an application exports them, 300,000 for each unit of scale, in each kind of text file.
CREATE MACRO pick(row, salt, choices) AS (hash(row, salt) % choices)::INTEGER;

CREATE TABLE orders AS
SELECT
    i AS id,
    DATE '2023-01-01' + pick(i, 1, 365) AS day,
    day + to_seconds(pick(i, 2, 86400)) AS placed,
    ['web', 'shop', 'phone', 'partner', 'marketplace'][1 + pick(i, 3, 5)] AS channel,
    ['Österreich', 'Deutschland', 'France', 'España', 'Korea, Republic of', 'United States', 'Italia', '日本']
        [1 + pick(i, 4, 8)] AS country,
    'Category ' || pick(i, 5, 40) AS category,
    'customer-' || pick(i, 6, 200000) || '@example.com' AS customer,
    1 + pick(i, 7, 20) AS quantity,
    (pick(i, 8, 100000) / 100)::DECIMAL(12, 2) AS amount,
    pick(i, 9, 50000) / 1000 AS weight,
    CASE pick(i, 10, 20) WHEN 0 THEN 'Leave it "next door", please' WHEN 1 THEN 'Gift' END AS note
FROM range((300000 * getvariable('scale'))::BIGINT) AS rows(i);

COPY orders TO 'orders.parquet';
COPY orders TO 'plain.csv';
COPY orders TO 'quoted.csv' (FORCE_QUOTE *);
COPY orders TO 'gzip.csv.gz';
COPY orders TO 'lines.jsonl' (FORMAT json);
