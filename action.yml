name: Runbook Gateway
description: Check a pull request's runbooks, and put what changed in the job summary. Needs a checkout with fetch-depth 0.
inputs:
  base:
    description: The commit or branch to compare with. With none, all runbooks are checked.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  runbooks:
    description: The runbooks folder, unless it is ./runbooks or configured.
  config:
    description: The configuration file, unless it is ./runbook-gateway.yaml.
  alerts:
    description: Alert rule files, folders or globs, one to a line.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/runbook-gateway"
        pins="$GITHUB_ACTION_PATH/constraints.txt"
        PIP_BUILD_CONSTRAINT="$pins" "$RUNNER_TEMP/runbook-gateway/bin/pip" install --quiet --constraint "$pins" "$GITHUB_ACTION_PATH"
    - name: Check and summarise
      shell: bash
      # Through the environment, so that no input can become shell code.
      env:
        BASE: ${{ inputs.base }}
        RUNBOOKS: ${{ inputs.runbooks }}
        CONFIG: ${{ inputs.config }}
        ALERTS: ${{ inputs.alerts }}
      run: |
        gateway="$RUNNER_TEMP/runbook-gateway/bin/runbook-gateway"
        options=(${BASE:+"--base=$BASE"} ${RUNBOOKS:+"--runbooks=$RUNBOOKS"} ${CONFIG:+"--config=$CONFIG"})
        while read -r path; do
          if [ -n "$path" ]; then options+=("--alerts=$path"); fi
        done <<< "$ALERTS"
        status=0
        "$gateway" check --format github "${options[@]}" || status=$?
        if [ -n "$BASE" ] && [ "$status" -le 1 ]; then
          "$gateway" diff --format markdown "${options[@]}" >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"
