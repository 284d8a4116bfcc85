"""Part of `make fuzz`: the largest files allowed, each one awkward fragment repeated.

Every command must stay within the memory of deploy/kubernetes.yaml, and take time in proportion to the file's size.
Give words as arguments to run only the fragments that hold one of them.
"""

import os
import resource
import subprocess
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import corpus

from runbook_gateway.documents.document import MAX_BYTES, MAX_LINES

MAX_MEGABYTES = 512
MAX_CPU_SECONDS = 120
# A file of a quarter of the size is the yardstick. Linear time gives a ratio of 4, and quadratic time one of 16.
SMALL_SHARE = 4
MAX_RATIO = 7
COMMANDS = [["show", "a"], ["search", "a"], ["check"], ["diff", "--base", "HEAD"]]

# "№" becomes a running number.
BLOCKS = ["x", " ", "\n", "a\n", "a\n\n", "# a\n", "#", "- a\n", "> ", "> a\n", "```\n", "---\n", "> - " * 10 + "a\n\n"]
INLINE = [
    "[",
    "[a](",
    "[a](b)",
    "[a](b№.md#c)",
    "[a](b№)",
    "[a]: b\n",
    "![",
    "](",
    "*a ",
    "_",
    "`",
    "`a` ",
    "&",
    "\\",
    "&#x41;",
]
HTML = ["<", "<a ", "<!--", "<h2>", "<h2>a</h2>", "<div><pre>"]
TABLES = ["a|", "|a|b|\n|-|-|\n", "|a" * 500 + "\n" + "|-" * 500 + "\n" + "a\n" * 130 + "\n"]
SECTIONS = ["## Alert№\n### Fix\nStep №.\n", "## Step\n№\n", "## a {#a}\n[x](#b№)\n"]
SITES = ["!!! a\n", '=== "a"\n\n    - b\n', ":::a b\n", "[^№]: a\n", "[[", "[[a№]] ", "{#a ", "--8<--\n", "{% ", "{{<"]
SECRETS = ["ghp_", "eyJ-", "://a:b", "://a?pwd=", "-----BEGIN PRIVATE " + "KEY-----\nComment: ", "secret_access_key "]
WORDS = ['{{< ref "a" >}}', "http://a ", "TODO\n", "磁", "aB", "é ", "\u200b", "\u2067שלום\u2069 "]
SHELL = ["    $ a \\\n", "    $ a '\n", "    $ a@"]
INCLUDES = ['--8<-- "a№"\n', '--8<-- "a.md:1"\n', "{% include a№.md %}", "{% include a ", '<%= partial "a', "{{< a "]
FRAGMENTS = {
    "a.md": BLOCKS + INLINE + HTML + TABLES + SECTIONS + SITES + SECRETS + WORDS + SHELL + INCLUDES,
    "a.mdx": ["<A ", "<A {", '<A "\n', "<A/>", "<A>\n", "{/*", "import a\n\n"],
    "a.md.erb": ["<%", "<%\n", "<%= a %>", "<% a %>\n"],
}


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    crashed: bool


def repeated(fragment: str, share: int) -> str:
    margin = 100
    by_size = (MAX_BYTES - margin) // len(fragment.replace("№", "999999").encode())
    by_lines = (MAX_LINES - margin) // fragment.count("\n") if "\n" in fragment else by_size
    count = min(by_size, by_lines) // share
    return "".join(fragment.replace("№", str(number)) for number in range(count))


def limit_child() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))


def cost_of(command: list[str], folder: Path) -> Cost:
    with tempfile.TemporaryFile() as errors:
        arguments = [sys.executable, "-m", "runbook_gateway", *command]
        child = subprocess.Popen(
            arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=limit_child
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        crashed = child.returncode not in (0, 1) or b"Traceback" in errors.read()
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, crashed)


def costs_of(name: str, text: str) -> list[Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "repository")
        corpus.repository(folder, {f"runbooks/{name}": "# A\n\n" + text})
        (folder / "runbooks" / name).write_text("# B\n\n" + text + "!")
        return [cost_of(command, folder) for command in COMMANDS]


def verdict(small: Cost, large: Cost) -> str:
    if small.crashed or large.crashed:
        return "FAILED"
    if large.megabytes > MAX_MEGABYTES:
        return "FAILED by memory"
    if large.cpu_seconds > MAX_RATIO * small.cpu_seconds:
        return "FAILED by growth"
    return ""


def passes(name: str, fragment: str) -> bool:
    small_costs = costs_of(name, repeated(fragment, SMALL_SHARE))
    large_costs = costs_of(name, repeated(fragment, 1))
    cells = []
    for command, small, large in zip(COMMANDS, small_costs, large_costs, strict=True):
        cells.append(f"{command[0]} {large.cpu_seconds:4.1f} s {large.megabytes:3.0f} MB {verdict(small, large)}")
    print(f"{name:9}{fragment[:20]!r:28}", *cells, flush=True)
    return not any("FAILED" in cell for cell in cells)


def main(words: list[str]) -> int:
    cases = []
    for name, fragments in FRAGMENTS.items():
        for fragment in fragments:
            if not words or any(word in fragment for word in words):
                cases.append((name, fragment))
    # Processor time is what is judged, so cases can run side by side.
    with Pool() as pool:
        results = pool.starmap(passes, cases, chunksize=1)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
