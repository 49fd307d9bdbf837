# streamd with Redis and Prometheus. Put STREAMD_TOKEN and REDIS_PASSWORD in .env, beside this file.

name: streamd

services:
  streamd:
    image: streamd:cpu
    build: { context: .., dockerfile: deploy/Dockerfile, target: cpu }
    init: true
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    logging: &logging { driver: local }
    depends_on:
      redis: { condition: service_healthy }
    environment:
      STREAMD_TOKEN: ${STREAMD_TOKEN:?put a long random STREAMD_TOKEN in .env}
      STREAMD_REDIS: redis://:${REDIS_PASSWORD:?put a REDIS_PASSWORD of letters and digits in .env}@redis:6379
      STREAMD_PUBLIC_URL: ${STREAMD_PUBLIC_URL:-http://localhost:8470}
    ports: ["${LISTEN:-127.0.0.1:8470}:8470"]
    volumes: ["streamd:/data"] # The model, alerts' pictures, history and video.

  redis:
    image: redis:8.2-alpine
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 5m
    restart: unless-stopped
    logging: *logging
    volumes: ["redis:/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    configs:
      - { source: metrics-token, target: /etc/prometheus/streamd-token }
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped
    logging: *logging
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus

configs:
  # The admin token serves until .env has a METRICS_TOKEN, which needs only the role view.
  metrics-token:
    content: ${METRICS_TOKEN:-${STREAMD_TOKEN}}

volumes:
  streamd:
  redis:
  prometheus:
