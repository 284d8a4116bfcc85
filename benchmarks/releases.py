"""Earlier releases, taken from the project's own history, to measure beside this one."""

import subprocess
import sys
from pathlib import Path

from harness import HERE, Stdio

RELEASES = {"0.1.0": "4dd6ced", "0.2.0": "9a065ca"}


def release_server(version: str, runbooks: Path, scratch: Path) -> Stdio:
    """Serves the runbooks with that release's code and today's libraries. The code and its cache go into `scratch`."""
    command = ["git", "archive", RELEASES[version], "src"]
    archive = subprocess.run(command, cwd=HERE.parent, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
    environment = {"PYTHONPATH": str(scratch / "src"), "XDG_CACHE_HOME": str(scratch / "cache")}
    return Stdio([sys.executable, "-m", "runbook_gateway", "serve", "--runbooks", runbooks], environment)
