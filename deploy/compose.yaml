# A primary, two replicas and three Sentinels: `docker compose up`. docs/compose.md explains the variables.
#
# Addresses are fixed because a stopped container loses its DNS name, and a Sentinel that cannot resolve its
# primary never fails over.

x-common: &common
  image: ${LAPSE_IMAGE:-lapse-stack}
  pull_policy: never
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    LAPSE_NET: ${LAPSE_NET:-10.63.79}
    LAPSE_SERVER: ${LAPSE_SERVER:-lapse-server}
    LAPSE_SKEW_FILE: ${LAPSE_SKEW_FILE:-}

x-node: &node
  <<: *common
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    setup: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, stack, cli, -e, PING]
    interval: 2s
    timeout: 5s
    start_period: 10m # A node answers LOADING while it reads its files.

x-sentinel: &sentinel
  <<: *common
  command: [stack, sentinel]
  restart: unless-stopped
  depends_on:
    node1: {condition: service_healthy}
    node2: {condition: service_healthy}
    node3: {condition: service_healthy}
  healthcheck:
    test: [CMD, stack, cli, -e, -p, "26379", SENTINEL, CKQUORUM, lapse]
    interval: 2s
    timeout: 5s
    start_period: 30s

services:
  setup:
    <<: *common
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: stack
      args:
        BASE_IMAGE: ${LAPSE_BASE_IMAGE:-debian:bookworm-slim}
        BUILD_TYPE: ${LAPSE_BUILD_TYPE:-Release}
    command: [stack, setup]
    network_mode: none
    volumes: ["certs:/certs", "password:/password"]

  node1:
    <<: *node
    command: [stack, node, primary]
    networks: {default: {ipv4_address: "${LAPSE_NET:-10.63.79}.11"}}
    ports: ["127.0.0.1:${LAPSE_NODE1_PORT-6379}:6379"]
    volumes: ["node1:/data", "certs:/certs:ro", "password:/password:ro"]
  node2:
    <<: *node
    command: [stack, node, replica]
    networks: {default: {ipv4_address: "${LAPSE_NET:-10.63.79}.12"}}
    ports: ["127.0.0.1:${LAPSE_NODE2_PORT-6380}:6379"]
    volumes: ["node2:/data", "certs:/certs:ro", "password:/password:ro"]
  node3:
    <<: *node
    command: [stack, node, replica]
    networks: {default: {ipv4_address: "${LAPSE_NET:-10.63.79}.13"}}
    ports: ["127.0.0.1:${LAPSE_NODE3_PORT-6381}:6379"]
    volumes: ["node3:/data", "certs:/certs:ro", "password:/password:ro"]

  sentinel1:
    <<: *sentinel
    networks: {default: {ipv4_address: "${LAPSE_NET:-10.63.79}.21"}}
    ports: ["127.0.0.1:${LAPSE_SENTINEL1_PORT-26379}:26379"]
    volumes: ["sentinel1:/data", "password:/password:ro"]
  sentinel2:
    <<: *sentinel
    networks: {default: {ipv4_address: "${LAPSE_NET:-10.63.79}.22"}}
    ports: ["127.0.0.1:${LAPSE_SENTINEL2_PORT-26380}:26379"]
    volumes: ["sentinel2:/data", "password:/password:ro"]
  sentinel3:
    <<: *sentinel
    networks: {default: {ipv4_address: "${LAPSE_NET:-10.63.79}.23"}}
    ports: ["127.0.0.1:${LAPSE_SENTINEL3_PORT-26381}:26379"]
    volumes: ["sentinel3:/data", "password:/password:ro"]

networks:
  default:
    ipam:
      config:
        # Other containers get the upper half, so that none takes the address of a node that is down.
        - subnet: ${LAPSE_NET:-10.63.79}.0/24
          ip_range: ${LAPSE_NET:-10.63.79}.128/25
          gateway: ${LAPSE_NET:-10.63.79}.1

volumes:
  certs:
  password: # Apart from the keys, so that an application can mount it.
  node1:
  node2:
  node3:
  sentinel1:
  sentinel2:
  sentinel3:
