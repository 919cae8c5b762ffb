resources:
  - bases/queue.example.com_workers.yaml
