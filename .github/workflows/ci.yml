name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
  audit:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: |
          pipx run uv pip compile --quiet --all-extras --constraints constraints.txt pyproject.toml --output-file "$RUNNER_TEMP/requirements.txt"
          pipx run pip-audit --no-deps --disable-pip --requirement "$RUNNER_TEMP/requirements.txt"
  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: |
          docker build --tag runbook-gateway .
          docker run --detach --name gateway --read-only --publish 127.0.0.1:8000:8000 \
            --env RUNBOOK_GATEWAY_AUTH=none --volume "$PWD:/config:ro" runbook-gateway
          curl --fail --retry 20 --retry-delay 1 --retry-all-errors http://127.0.0.1:8000/healthz
          docker exec gateway runbook-gateway tools call http://127.0.0.1:8000/mcp read_runbook '{"service": "checkout"}'
  runbooks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: ./
        with:
          alerts: |
            deploy/alerts.yaml
            examples/alerts.yaml
