"""Fail below the floors for `coverage` or for killed `mutants`, from the results of the last run."""

import json
import subprocess
import sys
from pathlib import Path

if sys.argv[1] == "coverage":
    subprocess.run([sys.executable, "-m", "coverage", "combine", "--quiet", "--append"], check=False)
    totals = json.loads(subprocess.check_output([sys.executable, "-m", "coverage", "json", "-q", "-o", "-"]))["totals"]
    results = [
        ("lines covered", totals["covered_lines"], totals["num_statements"], 0.9),
        ("branches covered", totals["covered_branches"], totals["num_branches"], 0.8),
    ]
else:
    totals = json.loads(Path("mutants/mutmut-cicd-stats.json").read_text())
    results = [("mutants killed", totals["killed"] + totals["timeout"], totals["total"], 0.8)]

for name, count, total, floor in results:
    print(f"{name}: {count} of {total}, {count / total:.1%}; at least {floor:.0%} is required")
sys.exit(any(count / total < floor for _, count, total, floor in results))
