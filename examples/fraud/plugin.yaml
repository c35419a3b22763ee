# Apply this after fraud.yaml to get the same rows from rules_plugin.c, in place of the transform.
project: fraud
tables:
  checks:
    source: bus
    topic: payments
    plugin: libfraud_rules.so
    config: "350"
    timestamp: time
    columns: {minute_start: TIMESTAMP, branch: VARCHAR, channel: VARCHAR, rule: VARCHAR, value: INTEGER}
