# Copy this to .github/workflows/. Set RUNBOOK_GATEWAY_REPOSITORY, in the repository's variables, to this project's Git URL.
name: Runbook report
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
permissions:
  contents: read
  issues: write
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The whole history, to know when each runbook last changed.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install
        env:
          REPOSITORY: ${{ vars.RUNBOOK_GATEWAY_REPOSITORY }}
        run: pip install --quiet "git+$REPOSITORY"

      # To report what on-call could not find, add a step here that puts the usage logs in usage-logs/, such as:
      #   mkdir usage-logs
      #   kubectl logs --selector app=runbook-gateway --since=168h --tail=-1 > usage-logs/pods.log
      # The report then quotes what people searched for, to everyone who can read this repository.

      - name: Write the report
        run: |
          shopt -s nullglob
          options=(--format markdown --since 7d)
          for log in usage-logs/*; do
            options+=(--usage "$log")
          done
          runbook-gateway report "${options[@]}" > "$RUNNER_TEMP/report.md"
          cat "$RUNNER_TEMP/report.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Open an issue
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh issue create --title "Runbook report, $(date +%F)" --body-file "$RUNNER_TEMP/report.md"
