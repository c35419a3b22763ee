-- The rules that raise the most alerts
SELECT rule, SUM(CASE WHEN value >= 100 THEN 1 ELSE 0 END) AS alerts, COUNT(*) AS checks
FROM checks GROUP BY rule ORDER BY alerts DESC, rule LIMIT 10;

-- One rule, by minute and channel
SELECT minute_start, channel, SUM(value) AS total, MAX(value) AS worst
FROM checks WHERE rule = 'amount_042' GROUP BY ALL ORDER BY ALL;
