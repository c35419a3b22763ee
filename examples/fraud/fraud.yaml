# A bank checks each payment against 350 rules. A rule's value is the payment's feature as a percentage of the
# rule's threshold, so from 100 on it is an alert.
project: fraud
sources:
  bus: {kafka: "${KAFKA_BROKERS}"}
tables:
  rules: {path: rules.csv, columns: {threshold: INTEGER}}
  checks:
    source: bus
    topic: payments
    timestamp: time
    columns: {minute_start: TIMESTAMP, branch: VARCHAR, channel: VARCHAR, amount: INTEGER, distance: INTEGER,
              velocity: INTEGER}
    transform: |
      SELECT minute_start, branch, channel, rule,
             CASE feature WHEN 'amount' THEN amount WHEN 'distance' THEN distance ELSE velocity END
               * 100 // threshold AS value
      FROM messages, rules
models:
  checked: {fact: checks}
cubes:
  alerts:
    model: checked
    dimensions: [minute_start, rule, branch, channel]
    measures: ["SUM(value)", "MAX(value)", "SUM(CASE WHEN value >= 100 THEN 1 ELSE 0 END)"]
    interval: 1s
