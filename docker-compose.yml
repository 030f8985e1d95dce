# docker compose up
# TRACKLENS_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up --scale worker=4

x-service: &service
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  dashboard:
    <<: *service
    ports: ["127.0.0.1:8050:8050"]
    environment:
      # Left blank, a new token is made at each start, and printed in the link.
      TRACKLENS_TOKEN: ${TRACKLENS_TOKEN:-}
      TRACKLENS_SCHEDULER: ${TRACKLENS_SCHEDULER:-}
    volumes: ["data:/data"]
    networks: [default, cluster]

  # Dask runs any code that it is sent, with no login. So it publishes no port.
  scheduler:
    <<: *service
    profiles: [cluster]
    command: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --no-dashboard]
    networks: [cluster]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health', timeout=5)"]
      interval: 5s

  worker:
    <<: *service
    profiles: [cluster]
    command: [dask, worker, "tcp://scheduler:8786", --no-dashboard]
    networks: [cluster]
    depends_on:
      scheduler: {condition: service_healthy}
    healthcheck: {disable: true}

networks:
  cluster: {internal: true}

volumes:
  data:
