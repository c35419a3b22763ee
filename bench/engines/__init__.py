"""The three engines, each behind the few calls that the suites need."""
