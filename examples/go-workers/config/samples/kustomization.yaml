resources:
  - secret.yaml
  - queue_v1_worker.yaml
