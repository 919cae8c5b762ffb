# The one image of the reference operators and their fixtures. Containers choose by `command`.
ARG BASE=docker.io/library/python:3.11-slim
FROM ${BASE}
# The offline rig's base image comes with PyYAML, and has neither pip nor a network.
RUN python3 -c "import yaml" 2>/dev/null || pip install --no-cache-dir "PyYAML>=6,<7"
WORKDIR /app
COPY fixtures fixtures
COPY operators operators
ENV PYTHONPATH=/app PYTHONUNBUFFERED=1
USER 65532:65532
# PID 1 gets no signal that it has not asked for, so a plain `sleep` would ignore SIGTERM.
CMD ["sh", "-c", "trap 'exit 0' TERM INT; sleep infinity & wait"]
