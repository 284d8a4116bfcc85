FROM python:3.13-slim AS build
# For example: --build-arg EXTRAS=[postgres]
ARG EXTRAS=""
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN python -m venv /opt/gateway && PIP_BUILD_CONSTRAINT=/source/constraints.txt \
    /opt/gateway/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source${EXTRAS}"

FROM python:3.13-slim
RUN apt-get update && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /cache --create-home gateway
COPY --from=build /opt/gateway /opt/gateway
ENV PATH=/opt/gateway/bin:$PATH XDG_CACHE_HOME=/cache
USER 10001
WORKDIR /config
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["runbook-gateway"]
CMD ["serve", "--http", "--host", "0.0.0.0", "--port", "8000"]
