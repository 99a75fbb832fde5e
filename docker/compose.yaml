# Postgres, the API and two workers. docs/deployment.md has the commands.
name: causal-bounds

x-process: &process
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    CAUSAL_BOUNDS_DATABASE: postgres://causal_bounds@postgres/causal_bounds
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in docker/.env}
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 15s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: causal_bounds
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, causal_bounds]
      interval: 2s
      retries: 30
    restart: unless-stopped

  api:
    <<: *process
    command: [serve, --workers, "0"]
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *process
    command: [worker]
    deploy:
      replicas: 2

volumes:
  postgres:
