telemetry:
  enabled: false

# One run writes to a data folder at a time, so the rest wait in the queue.
concurrency:
  runs:
    max_concurrent_runs: 1
