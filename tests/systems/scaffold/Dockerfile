FROM docker.io/library/python:3.11-slim
COPY operators /operators
COPY manager.py /
ENV PYTHONUNBUFFERED=1 EDITION=kustomized
USER 65532:65532
