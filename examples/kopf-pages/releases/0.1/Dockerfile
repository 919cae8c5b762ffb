FROM docker.io/library/python:3.11-slim
RUN pip install --no-cache-dir kopf==1.45.2 kubernetes==37.0.3
WORKDIR /app
COPY publish.py releases/0.1/
USER 65532:65532
ENTRYPOINT ["kopf", "run"]
