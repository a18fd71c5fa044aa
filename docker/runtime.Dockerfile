# nlectl with its library built in. `make image` puts together what this copies.
ARG BASE
FROM ${BASE}

COPY python /opt/python
RUN ["/opt/python/bin/python", "-m", "compileall", "-q", "-j0", "/opt/python/lib"]
COPY library /opt/nlectl
COPY minihack.tar.gz /opt/
COPY --chown=1000:1000 work /work
ENV PATH=/opt/python/bin:/usr/bin:/bin NLECTL_LIBRARY=/opt/nlectl HOME=/work LANG=C.UTF-8
ENV NLECTL_MINIHACK_PACKAGE=/opt/minihack.tar.gz
USER 1000:1000
WORKDIR /work
ENTRYPOINT ["python", "-P", "-m", "nlectl"]
