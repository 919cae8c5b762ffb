apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  completions: 2
  backoffLimit: 0
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: example.com/migrate}]}
