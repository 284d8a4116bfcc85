"""Part of `make fuzz`: the largest files allowed, each one awkward fragment repeated, under caps on time and memory."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import corpus

from runbook_gateway.documents.document import MAX_BYTES

CAP_SECONDS, CAP_BYTES = 60, 2 * 1024**3
FRAGMENTS = [
    *"x| |\n|a\n|a\n\n|# a\n|#|- a\n|> |> a\n|[|[a](|[a](b)|[a]: b\n".split("|"),
    *"![|](|*a |_|`|`a` |```\n|<|<a |<!--|&|\\|---\n".split("|"),
    *("a|", "|a|b|\n|-|-|\n", '{{< ref "a" >}}', "{{<", "http://a ", "<<<<<<< a\n", "ghp_", "TODO\n", "磁", "aB", "é "),
    *("-----BEGIN PRIVATE " + "KEY-----\nComment: ", "secret_access_key ", "    $ a \\\n", "    $ a '\n", "    $ a@"),
]
COMMANDS = [["show", "a"], ["search", "a"], ["check"], ["diff", "--base", "HEAD"]]


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def failures(folder: Path, fragment: str) -> int:
    text = fragment * ((MAX_BYTES - 100) // len(fragment.encode()))
    corpus.repository(folder, {"runbooks/a.md": "# A\n\n" + text})
    (folder / "runbooks/a.md").write_text("# B\n\n" + text + "!")
    outcomes = []
    for command in COMMANDS:
        start = time.perf_counter()
        try:
            options = {"cwd": folder, "capture_output": True, "timeout": CAP_SECONDS, "preexec_fn": cap_memory}
            done = subprocess.run([sys.executable, "-m", "runbook_gateway", *command], **options)
            crashed = done.returncode not in (0, 1) or b"Traceback" in done.stderr
            outcomes.append("FAILED" if crashed else f"{time.perf_counter() - start:.1f} s")
        except subprocess.TimeoutExpired:
            outcomes.append("FAILED by time")
    print(
        f"{fragment[:24]!r:30}",
        *(f"{c[0]} {outcome:8}" for c, outcome in zip(COMMANDS, outcomes, strict=True)),
        flush=True,
    )
    return sum("FAILED" in outcome for outcome in outcomes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(sum(failures(Path(scratch, str(number)), fragment) for number, fragment in enumerate(FRAGMENTS)) > 0)
