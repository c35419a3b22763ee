-- 350 made-up rules, and two minutes of made-up payments at 2,000 a second.

COPY (
  SELECT printf('%s_%03d', feature, number) AS rule, feature, 50 + number * 37 % 950 AS threshold
  FROM (SELECT range AS number, ['amount', 'distance', 'velocity'][range % 3 + 1] AS feature FROM range(350))
) TO 'rules.csv';

COPY (
  SELECT 1706659200000 + range // 2 AS time,
         printf('B%02d', (hash(range, 1) % 40)::INTEGER) AS branch,
         ['atm', 'card', 'online', 'transfer'][(hash(range, 2) % 4)::INTEGER + 1] AS channel,
         hash(range, 3) % 100000 AS account,
         hash(range, 4) % (1 + hash(range, 5) % 2000) AS amount,
         hash(range, 6) % (1 + hash(range, 7) % 1000) AS distance,
         hash(range, 8) % (1 + hash(range, 9) % 500) AS velocity
  FROM range(240000)
) TO 'payments.jsonl';
