"""The docs' commands run, their configuration loads, their output is real, and their links lead somewhere."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import PROJECT, run_cli

from runbook_gateway.problems import SEVERITIES
from runbook_gateway.settings import load_settings

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(language):
    tokens = (token for page in PAGES for token in MarkdownIt().parse(page.read_text()))
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


@pytest.mark.parametrize(
    "command", [line for block in blocks("sh") for line in block.splitlines() if not line.startswith("make ")]
)
def test_commands(examples, monkeypatch, command):
    shutil.copytree(PROJECT / "deploy", examples.root / "deploy")
    examples.configure(incidents={})
    if command.startswith("runbook-gateway init"):
        examples.config.unlink()
    monkeypatch.chdir(examples.root)
    program, *arguments = shlex.split(command)
    result = run_cli(*arguments)
    assert (program, result.exit_code) == ("runbook-gateway", 0) and result.stdout


@pytest.mark.parametrize("text", [block for block in blocks("yaml") if block.startswith("# runbook-gateway.yaml")])
def test_configuration(folder, text):
    folder.config.write_text(text)
    assert load_settings(folder.config).model_fields_set


@pytest.mark.parametrize("transcript", blocks("console"))
def test_transcripts(examples, transcript):
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    if "$ runbook-gateway init" in transcript:
        examples.config.unlink()
    replayed = ""
    for line in transcript.splitlines():
        if line.startswith("$ "):
            done = subprocess.run(
                line[2:], shell=True, cwd=examples.root, env=variables, capture_output=True, text=True
            )
            # Whether a review is overdue depends on the day.
            errors = [error for error in done.stderr.splitlines(keepends=True) if "overdue" not in error]
            replayed += f"{line}\n{done.stdout}{''.join(errors)}"
    assert replayed == transcript


def test_links(repo):
    for name in ("docs", "schema", "deploy", "examples", "runbooks"):
        shutil.copytree(PROJECT / name, repo.root / name, dirs_exist_ok=True)
    for name in ("CONTRIBUTING.md", "LICENSE", "Dockerfile"):
        shutil.copy(PROJECT / name, repo.root)
    shutil.copy(PROJECT / "README.md", repo.root / "front.md")
    repo.configure(sources=[{"path": ".", "exclude": "runbooks"}])
    assert repo.findings() == []


@pytest.mark.parametrize("rule", SEVERITIES)
def test_every_rule_of_check_is_documented(rule):
    assert f"| `{rule}` | {SEVERITIES[rule]} |" in (PROJECT / "docs/rules.md").read_text()


@pytest.mark.parametrize("rule", SEVERITIES)
def test_every_rule_of_check_is_tested(rule):
    assert any(f'"{rule}"' in path.read_text() for path in PROJECT.glob("tests/*/test_*.py"))
