# The image that the library is built in: a base from pins.json, and the pinned Python and wheels.
# Nothing runs while it is made. Each build copies its own inputs into a container of it.
ARG BASE
FROM ${BASE}

COPY python /opt/python
ENV PATH=/opt/python/bin PYTHONPATH=/inputs PYTHONDONTWRITEBYTECODE=1
ENTRYPOINT ["python", "-m", "nlectl.builder.worker"]
