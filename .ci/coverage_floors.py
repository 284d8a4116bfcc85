"""Fail if the last run of the tests covered too few lines or branches."""

import json
import subprocess
import sys

subprocess.run([sys.executable, "-m", "coverage", "combine", "--quiet", "--append"], check=False)
totals = json.loads(subprocess.check_output([sys.executable, "-m", "coverage", "json", "-q", "-o", "-"]))["totals"]
results = [
    ("lines covered", totals["covered_lines"], totals["num_statements"], 0.9),
    ("branches covered", totals["covered_branches"], totals["num_branches"], 0.8),
]
for name, count, total, floor in results:
    print(f"{name}: {count} of {total}, {count / total:.1%}; at least {floor:.0%} is required")
sys.exit(any(count / total < floor for _, count, total, floor in results))
