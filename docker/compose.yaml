name: ironbloom

services:
  redis:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # The server has no password, so it is published on loopback only.
    command: [--protected-mode, "no"]
    ports:
      - 127.0.0.1:${PORT:-6379}:6379
    volumes:
      - data:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
    restart: unless-stopped
    # Time to save large filters.
    stop_grace_period: 1m

volumes:
  data:
