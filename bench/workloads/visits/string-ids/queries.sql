-- name: total
-- vary: 2025-01-01 | 2025-01-02 | 2025-01-03
SELECT count(DISTINCT user_name) FROM visits WHERE day >= DATE '2025-01-01';

-- name: by channel
-- vary: 2025-01-01 | 2025-01-02 | 2025-01-03
SELECT channel, count(DISTINCT user_name) FROM visits WHERE day >= DATE '2025-01-01' GROUP BY channel;
