# `docker compose up` starts the four services and sends the sample. The first of them to start
# makes a token in the data volume. For the page's address: docker compose exec receiver semwire url
# With PostgreSQL and a balancer: docker compose --env-file deploy/cluster.env up
name: semwire

x-environment: &environment
  SEMWIRE_HOME: /data
  SEMWIRE_HOST: 0.0.0.0 # Within the container. Ports are published on 127.0.0.1 only.
  SEMWIRE_TRANSMITTER: transmitter:9701
  SEMWIRE_CHANNEL_PROXY: channel-proxy:9702
  SEMWIRE_RECEIVER: ${CLUSTER_RECEIVER:-receiver:9703}
  SEMWIRE_KB_SYNC: ${CLUSTER_KB_SYNC:-kb-sync:9704}
  SEMWIRE_DATABASE_URL: ${CLUSTER_DATABASE_URL:-}

x-container: &container
  build: .
  init: true
  volumes: ["data:/data", "socket:/postgres"]
  cap_drop: [ALL]

x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 15s
  depends_on:
    postgres: { condition: service_healthy, required: false }
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, os, sys;
        probe = http.client.HTTPConnection("127.0.0.1", int(os.environ["SEMWIRE_HTTP_PORT"]));
        probe.request("GET", "/readyz");
        sys.exit(probe.getresponse().status != 200)
    interval: 3s
    timeout: 5s
    retries: 5
    start_period: 180s # The receiver compiles its kernels on its first start.

services:
  transmitter:
    <<: *service
    command: [python, -m, transmitter]
    environment:
      <<: *environment
      SEMWIRE_HTTP_PORT: "8701"
      SEMWIRE_GRPC_PORT: "9701"
    ports: ["127.0.0.1:8701:8701", "127.0.0.1:9701:9701"]

  channel-proxy:
    <<: *service
    command: [python, -m, channel_proxy]
    environment:
      <<: *environment
      SEMWIRE_HTTP_PORT: "8702"
      SEMWIRE_GRPC_PORT: "9702"
      SEMWIRE_CHANNEL: '{"snr_db": 0, "loss": 0.1}'
    ports: ["127.0.0.1:8702:8702", "127.0.0.1:9702:9702"]

  receiver: &receiver
    <<: *service
    command: [python, -m, receiver]
    environment:
      <<: *environment
      SEMWIRE_HTTP_PORT: "8703"
      SEMWIRE_GRPC_PORT: "9703"
    ports: ["127.0.0.1:8703:8703", "127.0.0.1:9703:9703"]

  kb-sync: &kb-sync
    <<: *service
    command: [python, -m, kb_sync]
    environment:
      <<: *environment
      SEMWIRE_HTTP_PORT: "8704"
      SEMWIRE_GRPC_PORT: "9704"
    ports: ["127.0.0.1:8704:8704", "127.0.0.1:9704:9704"]

  sample:
    <<: *container
    command: [semwire, sample]
    environment: *environment
    depends_on:
      transmitter: { condition: service_healthy }
      channel-proxy: { condition: service_healthy }
      receiver: { condition: service_healthy }
      kb-sync: { condition: service_healthy }

  receiver-2:
    <<: *receiver
    profiles: [cluster]
    ports: []

  kb-sync-2:
    <<: *kb-sync
    profiles: [cluster]
    ports: []

  balancer:
    image: nginx:stable
    profiles: [cluster]
    restart: unless-stopped
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on: [receiver, receiver-2, kb-sync, kb-sync-2]
    ports:
      - 127.0.0.1:8713:8703
      - 127.0.0.1:9713:9703
      - 127.0.0.1:8714:8704
      - 127.0.0.1:9714:9704

  # It has no network, and so needs no password: the services reach its socket through a volume.
  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    network_mode: none
    environment: { POSTGRES_USER: semwire, POSTGRES_HOST_AUTH_METHOD: trust }
    volumes: ["database:/var/lib/postgresql/data", "socket:/var/run/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=semwire]
      interval: 2s
      retries: 30

volumes:
  data:
  database:
  socket:
