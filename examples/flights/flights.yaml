project: flights
tables:
  flights: {path: flights.csv, null_string: NA}
  airlines: {path: airlines.csv}
  airports: {path: airports.csv, null_string: NA}
  planes: {path: planes.csv, null_string: NA}
models:
  departures:
    fact: flights
    joins:
      - {table: airlines, type: inner, condition: flights.carrier = airlines.carrier}
      - {table: airports, alias: origins, type: inner, condition: flights.origin = origins.faa}
      - {table: airports, alias: destinations, type: left, condition: flights.dest = destinations.faa}
      - {table: planes, type: left, condition: flights.tailnum = planes.tailnum}
cubes:
  delays:
    model: departures
    dimensions: [flights.month, flights.hour, airlines.name, origins.name, destinations.tzone, flights.dest,
                 planes.manufacturer, dep_time IS NULL]
    measures: ["AVG(dep_delay)", "AVG(arr_delay)", "MAX(arr_delay)", "SUM(distance)", "SUM(distance * seats)"]
