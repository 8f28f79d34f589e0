# Three brokers, three instances, a flow of orders, Prometheus and Grafana. See docs/deploying.md.
name: sheaf

x-broker: &broker
  image: apache/kafka:4.4.0
  restart: unless-stopped
  healthcheck:
    test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]
    interval: 3s
    retries: 60

x-broker-settings: &broker-settings
  CLUSTER_ID: c2hlYWYtaW4tY29tcG9zZQ
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9093,2@kafka-2:9093,3@kafka-3:9093
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
  KAFKA_LOG_DIRS: /var/lib/kafka/data
  KAFKA_DEFAULT_REPLICATION_FACTOR: 3
  KAFKA_MIN_INSYNC_REPLICAS: 2
  KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
  KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
  KAFKA_HEAP_OPTS: -Xmx512m

# Each service builds the same image, and Docker's cache does the work once.
x-sheaf: &sheaf
  build:
    context: ..
    dockerfile: compose/Dockerfile
    target: ${SHEAF_IMAGE_TARGET:-from-source} # The package sets it in .env.
  init: true
  volumes: [secrets:/secrets:ro]

x-brokers: &brokers kafka-1:9092,kafka-2:9092,kafka-3:9092

x-instance: &instance
  <<: *sheaf
  command: [instance]
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    SHEAF_KAFKA: *brokers
    SHEAF_BIND: 0.0.0.0
    SHEAF_KEYS: /secrets/keys.json
    SHEAF_JAVA_OPTS: -Xmx1g
  networks:
    default:
      aliases: [instances]
  healthcheck:
    test: [CMD, curl, -fsS, "http://127.0.0.1:7070/health/serving"]
    interval: 5s
    start_period: 3m
  depends_on:
    keys: {condition: service_completed_successfully}
    kafka-1: {condition: service_healthy}
    kafka-2: {condition: service_healthy}
    kafka-3: {condition: service_healthy}

services:
  kafka-1:
    <<: *broker
    volumes: [kafka-1:/var/lib/kafka/data]
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 1
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-1:9092

  kafka-2:
    <<: *broker
    volumes: [kafka-2:/var/lib/kafka/data]
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 2
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-2:9092

  kafka-3:
    <<: *broker
    volumes: [kafka-3:/var/lib/kafka/data]
    environment:
      <<: *broker-settings
      KAFKA_NODE_ID: 3
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-3:9092

  keys:
    <<: *sheaf
    command: [make-secrets]
    volumes: [secrets:/secrets]

  # Replicas cannot share a published port, so one instance stands apart.
  front:
    <<: *instance
    ports: [127.0.0.1:7070:7070]

  sheaf:
    <<: *instance
    scale: 2

  producer:
    <<: *sheaf
    command: [orders]
    restart: unless-stopped
    environment:
      SHEAF_KAFKA: *brokers
      SHEAF_URL: http://front:7070
    depends_on:
      front: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: [127.0.0.1:9090:9090]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - secrets:/secrets:ro
    depends_on:
      keys: {condition: service_completed_successfully}

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: [127.0.0.1:3000:3000]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/shards.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/sheaf.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/sheaf.yaml:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  kafka-1:
  kafka-2:
  kafka-3:
  secrets:
