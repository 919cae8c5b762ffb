FROM docker.io/library/python:3.11-slim
COPY server.py /
CMD ["python3", "/server.py"]
