# A case is a cube of one cuboid on `orders` and its `joins`, and the table `cells` that the peers make in its place. A query has cubit's `sql` and
# the peers' rewriting of it. `peers` stands for both `DuckDB` and `ClickHouse`; DuckDB cannot store sets or sketches,
# so it runs `sql` on the raw rows where it has no table. {N} is the number of the run, from 1, and {name} is a list.
lists:
  customers: SELECT md5((i * 7 + {N})::VARCHAR) FROM range(10000) t(i)
  accounts: SELECT (i * 3 + {N}) * 7919 FROM range(10000) t(i)

cases:
  string key:
    joins: [{table: articles, type: inner, condition: orders.item = articles.article}]
    cube: {dimensions: [order_date, brand, status], measures: [SUM(price)]}
    peers: SELECT order_date, brand, status, sum(price) AS p FROM orders JOIN articles ON item = article GROUP BY ALL
    queries:
      brands:
        sql: SELECT brand, sum(price) FROM orders JOIN articles ON item = article WHERE order_date >= '2025-0{N}-01' GROUP BY brand
        peers: SELECT brand, sum(p) FROM cells WHERE order_date >= '2025-0{N}-01' GROUP BY brand
      grouping sets:
        sql: SELECT month(order_date) AS m, status, sum(price) FROM orders WHERE order_date >= '2025-01-0{N}' GROUP BY CUBE (m, status)
        peers: SELECT month(order_date) AS m, status, sum(p) FROM cells WHERE order_date >= '2025-01-0{N}' GROUP BY CUBE (m, status)
      conditional sums:
        sql: >-
          SELECT brand, sum(price) FILTER (WHERE status = 'paid'), sum(CASE WHEN month(order_date) = {N} THEN price ELSE 0 END)
          FROM orders JOIN articles ON item = article GROUP BY brand HAVING sum(price) FILTER (WHERE status = 'paid') > 0
        peers: >-
          SELECT brand, sum(p) FILTER (WHERE status = 'paid'), sum(CASE WHEN month(order_date) = {N} THEN p ELSE 0 END)
          FROM cells GROUP BY brand HAVING sum(p) FILTER (WHERE status = 'paid') > 0
      window:
        sql: SELECT order_date, sum(sum(price)) OVER (ORDER BY order_date) FROM orders WHERE order_date >= '2025-01-0{N}' GROUP BY order_date
        peers: SELECT order_date, sum(sum(p)) OVER (ORDER BY order_date) FROM cells WHERE order_date >= '2025-01-0{N}' GROUP BY order_date

  composite key:
    joins: [{table: shelves, type: inner, condition: orders.warehouse = shelves.site AND orders.shelf = shelves.place}]
    cube: {dimensions: [order_date, zone], measures: [SUM(quantity)]}
    peers: SELECT order_date, zone, sum(quantity) AS q FROM orders JOIN shelves ON warehouse = site AND shelf = place GROUP BY ALL
    queries:
      zones:
        sql: SELECT zone, sum(quantity) FROM orders JOIN shelves ON warehouse = site AND shelf = place WHERE order_date >= '2025-0{N}-01' GROUP BY zone
        peers: SELECT zone, sum(q) FROM cells WHERE order_date >= '2025-0{N}-01' GROUP BY zone

  derived:
    joins: [{table: articles, type: inner, condition: orders.item = articles.article}]
    cube: {dimensions: [status, item], derived: [articles.brand, articles.category], measures: [SUM(price)]}
    peers: SELECT status, item, sum(price) AS p FROM orders GROUP BY ALL
    queries:
      brands:
        sql: SELECT brand, sum(price) FROM orders JOIN articles ON item = article WHERE category <> 'category {N}' GROUP BY brand
        peers: SELECT brand, sum(p) FROM cells JOIN articles ON item = article WHERE category <> 'category {N}' GROUP BY brand

  extremes:
    cube: {dimensions: [order_date, warehouse], measures: [MIN(price), MAX(order_time), MAX(note)]}
    peers: SELECT order_date, warehouse, min(price) AS p, max(order_time) AS t, max(note) AS n FROM orders GROUP BY ALL
    queries:
      warehouses:
        sql: SELECT warehouse, min(price), max(order_time)::DATE, max(note) FROM orders WHERE order_date >= '2025-0{N}-01' GROUP BY warehouse
        peers: SELECT warehouse, min(p), max(t)::DATE, max(n) FROM cells WHERE order_date >= '2025-0{N}-01' GROUP BY warehouse

  moments:
    cube: {dimensions: [order_date, warehouse], measures: [AVG(weight), STDDEV(weight)]}
    peers: SELECT order_date, warehouse, count(weight) AS n, sum(weight) AS s, sum(weight * weight) AS q FROM orders GROUP BY ALL
    queries:
      warehouses:
        sql: SELECT warehouse, avg(weight), var_pop(weight) FROM orders WHERE order_date >= '2025-0{N}-01' GROUP BY warehouse
        peers: SELECT warehouse, sum(s) / sum(n), sum(q) / sum(n) - pow(sum(s) / sum(n), 2) FROM cells WHERE order_date >= '2025-0{N}-01' GROUP BY warehouse

  exact distinct:
    cube: {dimensions: [order_date, status], measures: [COUNT(DISTINCT account)]}
    ClickHouse: SELECT order_date, status, groupBitmapState(account::UInt64) AS a FROM orders GROUP BY ALL
    queries:
      statuses:
        sql: SELECT status, count(DISTINCT account) FROM orders WHERE order_date >= '2025-0{N}-01' GROUP BY status
        ClickHouse: SELECT status, groupBitmapMerge(a) FROM cells WHERE order_date >= '2025-0{N}-01' GROUP BY status

  estimated distinct:
    cube: {dimensions: [order_date, status], measures: ["APPROX_COUNT_DISTINCT(customer, 14)"]}
    ClickHouse: SELECT order_date, status, uniqCombined64State(14)(customer) AS c FROM orders GROUP BY ALL
    tolerance: 0.04
    queries:
      statuses:
        sql: SELECT status, approx_count_distinct(customer) FROM orders WHERE order_date >= '2025-0{N}-01' GROUP BY status
        DuckDB: SELECT status, count(DISTINCT customer) FROM orders WHERE order_date >= '2025-0{N}-01' GROUP BY status
        ClickHouse: SELECT status, uniqCombined64Merge(14)(c) FROM cells WHERE order_date >= '2025-0{N}-01' GROUP BY status

  percentile:
    cube: {dimensions: [order_date, status], measures: ["PERCENTILE_APPROX(weight, 0.5)"]}
    ClickHouse: SELECT order_date, status, quantileTDigestState(0.9)(weight) AS w FROM orders GROUP BY ALL
    tolerance: 0.02
    queries:
      statuses:
        sql: SELECT status, approx_quantile(weight, 0.9) FROM orders WHERE order_date >= '2025-0{N}-01' GROUP BY status
        ClickHouse: SELECT status, quantileTDigestMerge(0.9)(w) FROM cells WHERE order_date >= '2025-0{N}-01' GROUP BY status

  top-n:
    cube: {dimensions: [status], measures: ["TOP_N(price, item, 100)"]}
    peers: SELECT status, item, sum(price) AS p FROM orders GROUP BY ALL
    queries:
      items:
        sql: SELECT item, sum(price) AS spent FROM orders GROUP BY item ORDER BY spent DESC LIMIT 1{N}
        peers: SELECT item, sum(p) AS spent FROM cells GROUP BY item ORDER BY spent DESC LIMIT 1{N}

  many strings:
    cube: {dimensions: [customer, status], measures: [SUM(price)]}
    peers: SELECT customer, status, count(*) AS n, sum(price) AS p FROM orders GROUP BY ALL ORDER BY ALL
    queries:
      one:
        sql: SELECT status, sum(price) FROM orders WHERE customer BETWEEN '{N}000' AND '{N}001' GROUP BY status
        peers: SELECT status, sum(p) FROM cells WHERE customer BETWEEN '{N}000' AND '{N}001' GROUP BY status
      long list:
        sql: SELECT status, sum(price) FROM orders WHERE customer IN ({customers}) GROUP BY status
        peers: SELECT status, sum(p) FROM cells WHERE customer IN ({customers}) GROUP BY status
      pattern:
        sql: SELECT status, sum(price) FROM orders WHERE customer LIKE '%ab{N}%' GROUP BY status
        peers: SELECT status, sum(p) FROM cells WHERE customer LIKE '%ab{N}%' GROUP BY status
      top:
        sql: SELECT customer, sum(price) AS spent FROM orders GROUP BY customer ORDER BY spent DESC, customer LIMIT 1{N}
        peers: SELECT customer, sum(p) AS spent FROM cells GROUP BY customer ORDER BY spent DESC, customer LIMIT 1{N}
      nested:
        sql: SELECT placed, count(*) FROM (SELECT count(*) AS placed FROM orders WHERE customer > '0{N}' GROUP BY customer) GROUP BY placed
        peers: SELECT placed, count(*) FROM (SELECT sum(n) AS placed FROM cells WHERE customer > '0{N}' GROUP BY customer) GROUP BY placed
      long result:
        sql: SELECT customer, count(*), sum(price) FROM orders WHERE customer < '6{N}' GROUP BY customer
        peers: SELECT customer, sum(n), sum(p) FROM cells WHERE customer < '6{N}' GROUP BY customer
      long sorted result:
        sql: SELECT customer, sum(price) AS spent FROM orders WHERE customer < '6{N}' GROUP BY customer ORDER BY spent, customer
        peers: SELECT customer, sum(p) AS spent FROM cells WHERE customer < '6{N}' GROUP BY customer ORDER BY spent, customer

  many numbers:
    cube: {dimensions: [order_date, account], measures: [SUM(quantity)]}
    peers: SELECT order_date, account, sum(quantity)::INT AS q FROM orders GROUP BY ALL ORDER BY ALL
    queries:
      long list:
        sql: SELECT order_date, sum(quantity) FROM orders WHERE account IN ({accounts}) GROUP BY order_date
        peers: SELECT order_date, sum(q) FROM cells WHERE account IN ({accounts}) GROUP BY order_date
      top:
        sql: SELECT month(order_date) AS m, account, sum(quantity) AS bought FROM orders GROUP BY ALL ORDER BY bought DESC, m, account LIMIT 1{N}
        peers: SELECT month(order_date) AS m, account, sum(q) AS bought FROM cells GROUP BY ALL ORDER BY bought DESC, m, account LIMIT 1{N}
      long result:
        sql: SELECT order_date, account, sum(quantity) FROM orders WHERE order_date < '2025-02-0{N}' GROUP BY ALL
        peers: SELECT order_date, account, q FROM cells WHERE order_date < '2025-02-0{N}'

  365 segments:
    cube: {dimensions: [order_date, warehouse, status], measures: [SUM(price)], auto_merge: [1d]}
    peers: SELECT order_date, warehouse, status, sum(price) AS p FROM orders GROUP BY ALL ORDER BY ALL
    queries:
      warehouses:
        sql: SELECT warehouse, sum(price) FROM orders WHERE order_date >= '2025-01-0{N}' GROUP BY warehouse
        peers: SELECT warehouse, sum(p) FROM cells WHERE order_date >= '2025-01-0{N}' GROUP BY warehouse

  unbuilt month:
    cube: {dimensions: [order_date, warehouse], measures: [SUM(price)]}
    build: [--to, "2025-12-01"]
    peers: SELECT order_date, warehouse, sum(price) AS p FROM orders WHERE order_date < '2025-12-01' GROUP BY ALL
    queries:
      mixed:
        sql: SELECT warehouse, sum(price) FROM orders WHERE order_date >= '2025-0{N}-01' GROUP BY warehouse
        peers: >-
          SELECT warehouse, sum(p) FROM (
            SELECT warehouse, p FROM cells WHERE order_date >= '2025-0{N}-01'
            UNION ALL SELECT warehouse, price FROM orders WHERE order_date >= '2025-12-01') GROUP BY warehouse

# No cube answers these. They run beside the first case's cube, against the DuckDB that cubit embeds.
fallbacks:
  point: SELECT * FROM orders WHERE order_time >= '2025-0{N}-05 10:00:00' AND order_time < '2025-0{N}-05 10:10:00'
  first rows: SELECT * FROM orders LIMIT 10{N}
  aggregate: SELECT status, sum(quantity * price) FROM orders WHERE weight > {N} GROUP BY status
  join: SELECT category, median(price) FROM orders JOIN articles ON item = article WHERE quantity > 1{N} GROUP BY category
  top rows: SELECT order_time, customer, price FROM orders ORDER BY price DESC, order_time, customer LIMIT 1{N}
  many numbers: SELECT order_date, warehouse, account, quantity, price FROM orders WHERE order_date < '2025-02-0{N}'
  many strings: SELECT * FROM orders WHERE order_date < '2025-02-0{N}'
