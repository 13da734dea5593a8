# Untested: `docker-compose config` accepts this file, but no Docker engine has run it. See docs/deploy.md.

x-signalbox: &signalbox
  build: .
  restart: unless-stopped
  # Signalbox may take 28 seconds to stop, and Docker's default is 10.
  stop_grace_period: 30s
  environment:
    SIGNALBOX_DATABASE_URL: postgres://signalbox@postgres/signalbox
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    SIGNALBOX_PUBLIC_URL: ${SIGNALBOX_PUBLIC_URL:-http://127.0.0.1:3000}
    SIGNALBOX_METRICS_TOKEN: ${SIGNALBOX_METRICS_TOKEN:-}
  volumes:
    - workspaces:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  console:
    <<: *signalbox
    ports:
      - 127.0.0.1:3000:3000

  worker:
    <<: *signalbox
    command: [worker, /app/flows/flows.ts]
    deploy:
      replicas: 2

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: signalbox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, signalbox]
      interval: 2s
      retries: 30

volumes:
  postgres:
  workspaces:
