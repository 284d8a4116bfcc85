"""The parts of a command that the guard lets pass unseen: those that only read, and those under `guard.ignore`."""

from collections.abc import Iterable, Sequence
from itertools import product

from runbook_gateway.documents.commands.calls import Call
from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.hooks.file_edits import files_written_by
from runbook_gateway.hooks.nesting import calls_of, carried_by, only_carries
from runbook_gateway.hooks.read_only import is_action, only_reads, operand_places


def _each(programs: str, subcommands: str) -> list[str]:
    return [" ".join(words) for words in product(programs.split(", "), subcommands.split(", "))]


# The default of `guard.ignore`: work on a checkout, which changes nothing beyond it.
EVERYDAY = (
    *("cd", "export", "mkdir -p", "mktemp", "unset"),
    *("source .env", "source .venv/bin/activate", "source venv/bin/activate"),
    *_each("git", "add, apply, branch, checkout, cherry-pick, clone, commit, config, diff, fetch, init, log"),
    *_each("git", "merge, mv, pull, rebase, reset, restore --staged, show, stash, submodule update, switch, tag"),
    *_each("git", "check-ignore, clean -n, merge-base, reflog, remote -v"),
    *_each("gh", "pr checks, pr create, run list, run view, run watch"),
    *_each(
        "make, just, npm run, pnpm, pnpm run, yarn, yarn run", "all, build, check, fmt, format, generate, lint, test"
    ),
    *_each("npm, pnpm, yarn, bundle", "add, ci, install, test"),
    *_each("go", "build, fmt, generate, mod, test, vet"),
    *_each("cargo", "build, check, clippy, fmt, test"),
    *_each("python, python3", "-m pytest, -m unittest, -m venv"),
    *("pytest", "rails test", "rake test", "rspec", "rubocop"),
    *("docker build", "docker compose build", "docker compose config", "helm template", "terraform fmt"),
)


class Exemptions:
    def __init__(self, everyday: Iterable[str] = (), ignored: Iterable[str] = ()) -> None:
        """Each entry is a command's first words, such as `git commit`. Only `ignored` can exempt a destructive one."""
        self._everyday = _starts(everyday)
        self._ignored = _starts(ignored)

    def cover_all_of(self, command: str) -> bool:
        return all(map(self.cover, calls_of(command)))

    def cover(self, call: Call) -> bool:
        words = _named_words(call)
        if any(_begins_with(words, start) for start in self._ignored):
            return True
        if any(_begins_with(words, start) and not _turns_destructive(words, start) for start in self._everyday):
            return True
        if files_written_by(call):
            return False
        if not words or call.source.startswith(("command -v ", "command -V ")):
            return True
        if not all(map(self.cover_all_of, carried_by(call))):
            return False
        return only_carries(call) or only_reads(words)


def _starts(entries: Iterable[str]) -> list[tuple[str, ...]]:
    return [_named_words(call) for entry in entries for call in calls_of(entry)[:1] if call.words]


def _named_words(call: Call) -> tuple[str, ...]:
    return (call.program, *call.words[1:]) if call.words else ()


def _begins_with(words: Sequence[str], start: Sequence[str]) -> bool:
    """Options may stand before the subcommand: `git -C app commit` begins with `git commit`."""
    if words[:1] != start[:1]:
        return False
    if words[: len(start)] == start:
        return True
    subcommand = next(iter(operand_places(words)), len(words))
    is_preceded_by_action = any(map(is_action, words[1:subcommand]))
    return words[subcommand:][: len(start) - 1] == start[1:] and not is_preceded_by_action


def _turns_destructive(words: Sequence[str], start: Sequence[str]) -> bool:
    """`git stash drop` and `git checkout --force` do. A commit's message may say anything."""
    operands = [words[place] for place in operand_places(words)]
    options = [word for word in words if word.startswith("--") and "=" not in word]
    return any(map(is_destructive, [*operands[: len(start)], *options]))
