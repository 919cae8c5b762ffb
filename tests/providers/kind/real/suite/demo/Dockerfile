FROM docker.io/library/python:3.11-slim
COPY main.sh /
CMD ["sh", "/main.sh"]
