# With NVIDIA GPUs: docker compose -f compose.yaml -f compose.cuda.yaml up -d

services:
  streamd:
    image: streamd:cuda
    build: { target: cuda }
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
