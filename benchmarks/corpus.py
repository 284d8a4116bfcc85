"""Seeded, made-up runbooks and Git histories of any size."""

import random
import subprocess
from itertools import accumulate
from pathlib import Path

_letters = random.Random(0)
_SYLLABLES = [consonant + vowel for consonant in "bcdfglmnprstv" for vowel in "aeiou"]
_WORDS = ["".join(_letters.choices(_SYLLABLES, k=_letters.randint(2, 4))) for _ in range(20_000)]
# As in real text, a word's frequency falls with its rank.
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def words(generator: random.Random, count: int) -> str:
    return " ".join(generator.choices(_WORDS, cum_weights=_WEIGHTS, k=count))


def path_of(number: int) -> str:
    return f"runbooks/service-{number // 20}/Alert{number}.md"


def arguments_for(number: int) -> dict[str, str]:
    return {"service": f"service-{number // 20}", "runbook": f"Alert{number}"}


def runbook(number: int, sections: int = 6) -> str:
    """About 4 KB at the default length."""
    generator = random.Random(number)
    parts = [f"---\nowner: team-{number % 9}\ntags: [a, b]\nlast_reviewed: 2026-11-03\n---\n# {words(generator, 4)}"]
    for section in range(sections):
        parts += [f"## Part {section}", "\n".join(words(generator, 11) for _ in range(4))]
        parts += ["\n".join(f"- {words(generator, 6)} `{words(generator, 1)}`" for _ in range(3))]
        parts += [f"```sh\nkubectl get {words(generator, 4)}\n```"]
    return "\n\n".join([*parts, f"See [the first](Alert{number // 20 * 20}.md#part-1).\n"])


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    identity = "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, input=stdin, capture_output=True, check=True)
    return done.stdout.decode().strip()


def repository(folder: Path, files: dict[str, str], commits: int = 1) -> Path:
    """One commit adds the files, and each later one edits one of them."""
    folder.mkdir(parents=True)
    generator, paths, stream = random.Random(1), list(files), []
    for number in range(commits):
        changed = generator.choices(paths) if number else paths
        stream.append(f"commit refs/heads/main\ncommitter B <b@example.com> {1_600_000_000 + number * 3600} +0000\n")
        stream.append("data 4\nEdit\n")
        for path in changed:
            text = files[path] + (f"\nNote {number}.\n" if number else "")
            stream.append(f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n")
    git(folder, "init", "-q", "-b", "main")
    git(folder, "fast-import", "--quiet", stdin="".join(stream).encode())
    git(folder, "gc", "--quiet")
    git(folder, "checkout", "-q", "main")
    return folder


def catalog(folder: Path, runbooks: int, commits: int = 1) -> Path:
    return repository(folder, {path_of(number): runbook(number) for number in range(runbooks)}, commits)
