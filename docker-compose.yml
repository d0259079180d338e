# `docker compose up` starts the four services and sends the sample. The first of them to start
# makes a token in the data volume. For the page's address: docker compose exec receiver semwire url
name: semwire

x-environment: &environment
  SEMWIRE_HOME: /data
  SEMWIRE_HOST: 0.0.0.0 # Within the container. Ports are published on 127.0.0.1 only.
  SEMWIRE_TRANSMITTER: transmitter:9701
  SEMWIRE_CHANNEL_PROXY: channel-proxy:9702
  SEMWIRE_RECEIVER: receiver:9703
  SEMWIRE_KB_SYNC: kb-sync:9704

x-container: &container
  build: .
  init: true
  volumes: ["data:/data"]
  cap_drop: [ALL]

x-service: &service
  <<: *container
  restart: unless-stopped
  stop_grace_period: 15s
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

  receiver:
    <<: *service
    command: [python, -m, receiver]
    environment:
      <<: *environment
      SEMWIRE_HTTP_PORT: "8703"
      SEMWIRE_GRPC_PORT: "9703"
    ports: ["127.0.0.1:8703:8703", "127.0.0.1:9703:9703"]

  kb-sync:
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

volumes:
  data:
