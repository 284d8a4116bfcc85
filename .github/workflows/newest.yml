# Users' installs resolve freely, so this tries the newest versions before they do. If it passes, commit `make pins`.
name: Newest dependencies
on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:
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
      - run: |
          make pins
          git diff constraints.txt
      - run: .ci/run
