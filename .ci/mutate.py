"""`make mutate`: mutate the code that decides, and fail if its tests kill too few of the mutants.

mutmut runs every test that reaches a function, and nearly all of them reach the loader. So each area is mutated apart,
against its own tests, in build/mutants/AREA. There, `mutmut results` lists the survivors.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

FLOOR = 0.8
MUTMUT = Path(sys.executable).with_name("mutmut")
# Another process would run the unmutated code, and a test that waits or loops makes every survivor slow.
MARKERS = "not integration and not anyio and not running and not hypothesis"
NAMES = "not ever_issued and not only_new_commits"


class Area(NamedTuple):
    modules: str
    tests: str


AREAS = {
    "text": Area("ids documents/masking documents/token_shapes documents/quotes", "ids masking quotes"),
    "catalog": Area("catalog/catalog catalog/compiling", "catalog compiling page_kinds"),
    "access": Area("tools/access tools/view", "access catalog stored_citations view"),
    "files": Area("catalog/file_owners catalog/file_scope tools/file_citations", "attachments hidden_files includes"),
    "reviewed": Area("catalog/standing", "reviewed"),
    "history": Area("catalog/history tools/citations tools/revisions", "access history reviewed stored_citations"),
    "verifying": Area("tools/verify_citation", "includes reviewed sections verifying"),
    "commands": Area(
        "documents/commands/checking documents/commands/alignment documents/commands/procedures",
        "adapted_commands commands procedures",
    ),
    "incidents": Area(
        "incidents/lifecycle incidents/record incidents/journal incidents/retries incidents/steps", "incidents"
    ),
}


def settings_for(area: Area) -> str:
    tests = [str(path) for name in area.tests.split() for path in Path("tests").glob(f"*/test_{name}.py")]
    settings = {
        "source_paths": ["src/runbook_gateway"],
        "process_isolation": "forkserver",
        "only_mutate": [f"*/runbook_gateway/{module}.py" for module in area.modules.split()],
        "pytest_add_cli_args_test_selection": [*tests, "-m", MARKERS, "-k", NAMES],
    }
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in settings.items()]
    return "\n[tool.mutmut]\n" + "".join(lines)


def mutate(name: str) -> tuple[int, int]:
    """How many mutants were killed, and of how many."""
    folder = Path("build/mutants", name)
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("src", "tests"):
        shutil.copytree(part, folder / part, ignore=shutil.ignore_patterns("node_modules", "__pycache__"))
    (folder / "pyproject.toml").write_text(Path("pyproject.toml").read_text() + settings_for(AREAS[name]))
    with (folder / "mutmut.log").open("w") as log:
        for command in ("run", "export-cicd-stats"):
            subprocess.run([MUTMUT, command], cwd=folder, stdout=log, check=True)
    totals = json.loads((folder / "mutants/mutmut-cicd-stats.json").read_text())
    return totals["killed"] + totals["timeout"], totals["total"]


def main(names: list[str]) -> int:
    all_killed = 0
    all_mutants = 0
    for name in names or AREAS:
        killed, mutants = mutate(name)
        print(f"{name}: {killed} of {mutants}, {killed / mutants:.1%}", flush=True)
        all_killed += killed
        all_mutants += mutants
    share = all_killed / all_mutants
    print(f"mutants killed: {all_killed} of {all_mutants}, {share:.1%}; at least {FLOOR:.0%} is required")
    return 0 if share >= FLOOR else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
