-- Bitmaps of hashes would not be exact, so the names are numbered first, in a table that later days can extend.

CREATE TABLE ids ENGINE = MergeTree ORDER BY tuple() SETTINGS fsync_after_insert = 1 AS
SELECT user_name, toUInt32(rowNumberInAllBlocks()) AS id FROM (SELECT user_name FROM visits GROUP BY user_name);

CREATE TABLE cells ENGINE = AggregatingMergeTree ORDER BY (day, channel) SETTINGS fsync_after_insert = 1 AS
SELECT day, channel, groupBitmapState(id) AS users FROM visits INNER JOIN ids USING (user_name) GROUP BY day, channel;

-- name: total
SELECT groupBitmapMerge(users) FROM cells WHERE day >= DATE '2025-01-01';

-- name: by channel
SELECT channel, groupBitmapMerge(users) FROM cells WHERE day >= DATE '2025-01-01' GROUP BY channel;
