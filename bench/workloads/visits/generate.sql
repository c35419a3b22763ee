-- Visits over 30 days and 20 channels, by users who have both an integer id and a name. For each unit of the
-- variable `scale`, three million rows and half a million users. Run by DuckDB; writes into the current folder.

SET VARIABLE visits = (3000000 * getvariable('scale'))::BIGINT;
SET VARIABLE users = (500000 * getvariable('scale'))::BIGINT;

COPY (
  SELECT day, channel, user_id, 'user-' || lpad(hex(hash(user_id)), 16, '0') AS user_name
  FROM (
    SELECT DATE '2025-01-01' + (i * 30 // getvariable('visits'))::INT AS day, 'channel-' || hash(i * 2) % 20 AS channel,
           (hash(i * 2 + 1) % getvariable('users'))::INT AS user_id
    FROM range(getvariable('visits')) t(i))
) TO 'visits.parquet';
