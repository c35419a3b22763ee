CREATE TABLE cells ENGINE = AggregatingMergeTree ORDER BY (day, channel) SETTINGS fsync_after_insert = 1 AS
SELECT day, channel, groupBitmapState(toUInt32(user_id)) AS users FROM visits GROUP BY day, channel;

-- name: total
SELECT groupBitmapMerge(users) FROM cells WHERE day >= DATE '2025-01-01';

-- name: by channel
SELECT channel, groupBitmapMerge(users) FROM cells WHERE day >= DATE '2025-01-01' GROUP BY channel;
