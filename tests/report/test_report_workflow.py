"""The scheduled workflow that publishes the report."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest
import yaml
from support import PROJECT, page

pytestmark = pytest.mark.integration
WORKFLOW = PROJECT / "examples/github-report.yml"
# Stands in for GitHub, and prints the issue that would be opened.
GH = '#!/bin/sh\necho "$1 $2 $3 $4 $5"\ncat "$6"\n'


def test_it_passes_actionlint():
    subprocess.run(["actionlint", WORKFLOW], check=True)


def test_its_commands(repo, tmp_path):
    repo.commit({"a.md": page("A"), "b.md": page("B", owner="team-b")})
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "python"], check=True)
    gh = tmp_path / "python/bin/gh"
    gh.write_text(GH)
    gh.chmod(0o755)
    summary = tmp_path / "summary"
    variables = os.environ | {
        "PATH": f"{gh.parent}:{os.environ['PATH']}",
        "REPOSITORY": PROJECT.as_uri(),
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["report"]["steps"]
    install, write, publish = [step["run"] for step in steps if "run" in step]

    def run(script):
        return subprocess.check_output(["bash", "-e", "-c", script], cwd=repo.root, env=variables, text=True)

    run(install)
    run(write)
    assert "## Runbooks with no owner" in summary.read_text()

    stored = (PROJECT / "tests/stored/usage-format-1.jsonl").read_text().splitlines()
    recent = [json.dumps(json.loads(line) | {"time": datetime.now(UTC).isoformat()}) for line in stored]
    repo.write({"../usage-logs/pod 1.log": "\n".join(recent)})
    run(write)
    issue = run(publish)
    assert issue.startswith("issue create --title Runbook report, ")
    assert "| 2 | `KafkaConsumerLag` |" in issue
