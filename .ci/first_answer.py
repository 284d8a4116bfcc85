"""The getting-started path, with the package that this Python has installed: `init`, `connect`, and a cited answer."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

PROJECT = Path(__file__).resolve().parent.parent
GATEWAY = Path(sys.executable).with_name("runbook-gateway")
# No page lists this alert, so only the rule that `init` must find leads to its runbook.
RULES = """\
groups:
  - name: shop
    rules:
      - alert: PaymentsFailing
        expr: up == 0
        annotations: {runbook_url: "https://docs.example.com/night-shift/checkout/#escalation"}
"""


def run(repository: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=repository, check=True, stdout=subprocess.PIPE, text=True).stdout


def make_repository(repository: Path) -> None:
    """With nothing where the gateway would look by default."""
    shutil.copytree(PROJECT / "runbooks", repository / "docs/night-shift")
    (repository / "alerts.yaml").write_text(RULES)
    run(repository, "git", "init", "--quiet")
    run(repository, "git", "add", ".")
    run(repository, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Add runbooks")


async def citation_through(entry: dict) -> str:
    # From another folder, as a client would start it.
    async with Client(StdioServerParameters(**entry, cwd="/")) as client:
        answer = await client.call_tool("find_runbook_for_alert", {"alert": "PaymentsFailing"})
        assert not answer.is_error, answer.content
        return answer.structured_content["reading"]["citation"]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(scratch)
        make_repository(repository)
        print(run(repository, GATEWAY, "init"))
        entry = json.loads(run(repository, GATEWAY, "connect", "claude-code"))["mcpServers"]["runbooks"]
        citation = asyncio.run(citation_through(entry))
        blob = run(repository, "git", "rev-parse", "--short=12", "HEAD:docs/night-shift/checkout.md").strip()
        assert citation == f"checkout@{blob}#escalation", citation
        print(f"First answer: {citation}")


main()
