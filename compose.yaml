# The UI has no login and can run anything, so both ports are published on loopback only.
x-voidly: &voidly
  build: .
  restart: unless-stopped
  environment: &password
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, in the environment or in .env}
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  ui:
    <<: *voidly
    command: dagster-webserver --host 0.0.0.0 --port 3000 -m voidly_assets.definitions
    ports: ["127.0.0.1:3000:3000"]
  daemon:
    <<: *voidly
    command: dagster-daemon run -m voidly_assets.definitions
  api:
    build: .
    restart: unless-stopped
    command: voidly serve --host 0.0.0.0 --port 8000
    volumes:
      - data:/data:ro
    ports: ["127.0.0.1:8000:8000"]
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      <<: *password
      POSTGRES_USER: dagster
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --username dagster
      interval: 5s

volumes:
  data:
  postgres:
