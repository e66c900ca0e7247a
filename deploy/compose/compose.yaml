# The whole engine on one machine. Run ./new-env.sh once, then `docker compose up --build`. See docs/deployment.md.
name: stepwell

# Only what always has a value belongs here: even an empty one would replace that of the project's .env.
x-environment: &environment
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: stepwell
  TEMPORAL_UI_URL: http://localhost:8233
  DATABASE_URL: postgres://stepwell:${STEPWELL_DATABASE_PASSWORD:?run ./new-env.sh}@postgres:5432/stepwell
  S3_ENDPOINT: http://minio:9000
  S3_BUCKET: stepwell
  S3_ACCESS_KEY: stepwell
  S3_SECRET_KEY: ${S3_SECRET_KEY:?run ./new-env.sh}
  STEPWELL_URL: http://server:7280
  STEPWELL_API_KEY: ${STEPWELL_API_KEY:?run ./new-env.sh}

x-engine: &engine
  image: stepwell:0.1.0
  pull_policy: never
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  volumes: ["${STEPWELL_PROJECT:-../project}:/srv/project:ro"]
  environment: *environment
  env_file:
    - { path: "${STEPWELL_PROJECT:-../project}/.env", required: false }
    - optional.env

x-service: &service
  <<: *engine
  restart: unless-stopped
  # Longer than the configuration's shutdownGrace.
  stop_grace_period: 45s
  depends_on:
    deploy: { condition: service_completed_successfully }
    minio: { condition: service_healthy }
    temporal-namespace: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 15s
    timeout: 10s
    start_period: 60s

services:
  workflow:
    <<: *service
    command: worker --role workflow --monitor-host 0.0.0.0 --monitor-port 9464
  model:
    <<: *service
    command: worker --role model --monitor-host 0.0.0.0 --monitor-port 9464
  tool:
    <<: *service
    command: worker --role tool --monitor-host 0.0.0.0 --monitor-port 9464
  knowledge:
    <<: *service
    command: worker --role knowledge --monitor-host 0.0.0.0 --monitor-port 9464
  compression:
    <<: *service
    command: worker --role compression --monitor-host 0.0.0.0 --monitor-port 9464
  storage:
    <<: *service
    command: worker --role storage --monitor-host 0.0.0.0 --monitor-port 9464
  server:
    <<: *service
    command: serve --host 0.0.0.0 --port 7280 --monitor-host 0.0.0.0 --monitor-port 9464
    ports: ["127.0.0.1:7280:7280"]

  # Migrates the database, stores the project's definitions, and ends. It also builds the image for all.
  deploy:
    <<: *engine
    build: ../..
    command: deploy
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./new-env.sh}
      STEPWELL_DATABASE_PASSWORD: ${STEPWELL_DATABASE_PASSWORD:?run ./new-env.sh}
      TEMPORAL_DATABASE_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:?run ./new-env.sh}
    command: postgres -c max_connections=300
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, which is closed until the databases have been made.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 3s
      retries: 40

  minio:
    build: { context: ., dockerfile: minio.Dockerfile }
    restart: unless-stopped
    command: server /data --address :9000
    environment:
      MINIO_ROOT_USER: stepwell
      MINIO_ROOT_PASSWORD: ${S3_SECRET_KEY:?run ./new-env.sh}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["minio:/data"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/ready"]
      interval: 3s
      retries: 40

  temporal-schema:
    image: temporalio/admin-tools:${TEMPORAL_VERSION:-1.31.0}
    entrypoint: [sh, /temporal-schema.sh]
    environment:
      SQL_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:?run ./new-env.sh}
    volumes: ["./temporal-schema.sh:/temporal-schema.sh:ro"]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:${TEMPORAL_VERSION:-1.31.0}
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DATABASE_PASSWORD:?run ./new-env.sh}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    volumes: ["./temporal-dynamic.yaml:/etc/temporal/dynamic.yaml:ro"]
    # Neither Temporal nor its Web UI has sign-in here.
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 3s
      retries: 40

  temporal-namespace:
    image: temporalio/admin-tools:${TEMPORAL_VERSION:-1.31.0}
    entrypoint: [sh, /temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: stepwell
    volumes: ["./temporal-namespace.sh:/temporal-namespace.sh:ro"]
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: stepwell
      # It is served over plain HTTP.
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal-namespace: { condition: service_completed_successfully }

volumes:
  postgres:
  minio:
