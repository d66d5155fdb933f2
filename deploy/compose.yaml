# A scheduler and workers on a private network. No port is published.
#   docker compose run --rm --build certs     once
#   docker compose up -d                      add --profile gpu for a GPU worker
#   docker compose run --rm job
name: qspr

x-member: &member
  image: qsprcore:0.1.0
  init: true
  volumes:
    - tls:/etc/qspr/tls:ro
    - data:/data

services:
  certs:
    <<: *member
    profiles: [tools]
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [qspr, cluster, certs, /etc/qspr/tls]
    volumes:
      - tls:/etc/qspr/tls

  scheduler:
    <<: *member
    command: [qspr, cluster, up, --workers, "0", --host, 0.0.0.0]
    restart: unless-stopped

  worker:
    <<: *member
    command: [qspr, cluster, worker, "tls://scheduler:8786"]
    depends_on: [scheduler]
    restart: unless-stopped
    deploy:
      replicas: 2
      resources:
        limits: {cpus: "2", memory: 4G}

  gpu-worker:
    <<: *member
    profiles: [gpu]
    image: qsprcore:0.1.0-gpu
    build: {context: .., dockerfile: deploy/Dockerfile, args: {EXTRAS: "all,gpu"}}
    command: [qspr, cluster, worker, "tls://scheduler:8786", --gpus, "1"]
    depends_on: [scheduler]
    restart: unless-stopped
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  job:
    <<: *member
    profiles: [tools]
    command: [qspr, run, retrain, --cluster, "tls://scheduler:8786"]
    environment: {QSPR_MODELS: /data/models}
    depends_on: [scheduler, worker]

volumes:
  tls:
  data:
