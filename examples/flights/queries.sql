-- The airlines that arrive latest
SELECT airlines.name, COUNT(*) AS flights, round(AVG(arr_delay), 1) AS minutes_late, MAX(arr_delay) AS worst
FROM flights JOIN airlines USING (carrier)
GROUP BY airlines.name ORDER BY minutes_late DESC LIMIT 5;

-- Cancellations by month
SELECT month, COUNT(*) FILTER (WHERE dep_time IS NULL) AS cancelled, COUNT(*) AS flights
FROM flights GROUP BY month ORDER BY month;

-- Delays grow through the day
SELECT hour // 6 * 6 AS from_hour, round(AVG(dep_delay), 1) AS minutes_late
FROM flights WHERE month BETWEEN 6 AND 8 GROUP BY from_hour ORDER BY from_hour;

-- From each airport to each time zone; the airports table is joined twice
SELECT here.name, there.tzone, SUM(distance) AS miles
FROM flights JOIN airports here ON origin = here.faa LEFT JOIN airports there ON dest = there.faa
GROUP BY ALL ORDER BY ALL;

-- Destinations that the airports table lacks
SELECT dest, COUNT(*) AS flights
FROM flights LEFT JOIN airports ON dest = faa WHERE tzone IS NULL GROUP BY dest ORDER BY dest;

-- Seat miles by maker, without the flights whose plane is unknown
SELECT manufacturer, SUM(distance * seats) AS seat_miles
FROM flights JOIN planes USING (tailnum) GROUP BY manufacturer ORDER BY seat_miles DESC LIMIT 5;
