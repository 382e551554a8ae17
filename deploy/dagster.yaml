telemetry:
  enabled: false

# One run writes to a data folder at a time, so scheduled runs and backfills wait in the queue.
concurrency:
  runs:
    tag_concurrency_limits:
      - key: voidly/in_turn
        limit: 1
      # A backfill's weeks go in order, and leave room for the daily refresh between them.
      - key: dagster/backfill
        limit: 1

# A run whose machine died must not hold up the queue for good.
run_monitoring:
  enabled: true
  max_runtime_seconds: 21600

python_logs:
  python_log_level: INFO

storage:
  postgres:
    postgres_db:
      hostname: postgres
      username: dagster
      password:
        env: POSTGRES_PASSWORD
      db_name: dagster
      scheme: postgresql+psycopg2
