"""The catalog before and after a change, with each runbook paired with its former self."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from runbook_gateway.catalog.catalog import Catalog, aliases_of, compile_catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.errors import SetupError
from runbook_gateway.loading.loader import Loader
from runbook_gateway.sources.git import Repository
from runbook_gateway.sources.trees import CommitTree

# A line that more runbooks than this share is boilerplate, and says nothing about a rename.
_COMMON_LINE = 5


@dataclass(frozen=True)
class Change:
    repository: Repository
    base_commit: str
    before: Catalog
    after: Catalog
    # Old and new; None for an added or a removed runbook.
    pairs: list[tuple[Entry | None, Entry | None]]


def local_entries(catalog: Catalog) -> list[Entry]:
    return [entry for entry in catalog.listed if not entry.source.settings.git]


def load_change(loader: Loader, working: Catalog, base: str, head: str | None = None) -> Change:
    """From the merge base to `head`, or to the working tree. Raises SetupError and GitError."""
    checkouts = [source.checkout for source in working.sources if source.checkout and not source.settings.git]
    if not checkouts:
        raise SetupError("--base needs the runbooks folder to exist in a Git repository, and git to be on PATH.")
    # Where sources lie in several repositories, the change is in the one that we are run from.
    here = Repository.around(os.getcwd())
    repository = next((c.repository for c in checkouts if c.repository == here), checkouts[0].repository)

    def at(commit: str) -> Catalog:
        sources = tuple(
            reader.read_commit(source, commit)
            if source.checkout and source.checkout.repository == repository
            else source
            for reader, source in zip(loader.readers, working.sources, strict=True)
        )
        return compile_catalog(sources, loader.alert_rule_reader.read(CommitTree(repository, commit)))

    tip = _commit(repository, head or "HEAD")
    merge_base = repository.run("merge-base", _commit(repository, base), tip, accepted=(0, 1)).strip()
    if not merge_base:
        raise SetupError(
            f"{base!r} and {head or 'HEAD'!r} have no common ancestor here. {_how_to_fetch(repository, base)}"
        )
    before, after = at(merge_base), at(tip) if head else working
    return Change(repository, merge_base, before, after, _paired(local_entries(before), local_entries(after)))


def _commit(repository: Repository, ref: str) -> str:
    if commit := repository.commit_id(ref):
        return commit
    raise SetupError(f"This clone has no commit {ref!r}. {_how_to_fetch(repository, ref)}")


def _how_to_fetch(repository: Repository, ref: str) -> str:
    branch = ref.removeprefix("origin/")
    refspec = (
        f" {branch}:refs/remotes/origin/{branch}" if re.fullmatch(r"(?!HEAD|[0-9a-f]{7,}$)\w[\w./-]*", branch) else ""
    )
    if repository.run("rev-parse", "--is-shallow-repository").strip() != "true":
        return f"Check the name, or run `git fetch origin{refspec}`."
    return (
        f"The clone is shallow. Run `git fetch --unshallow origin{refspec}`, or set `fetch-depth: 0` on "
        "actions/checkout, or `GIT_DEPTH: 0` in GitLab CI."
    )


def _paired(before: list[Entry], after: list[Entry]) -> list[tuple[Entry | None, Entry | None]]:
    """Git cannot pair them for us: it knows neither IDs nor files that are not yet added."""
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    pairs: list[tuple[Entry | None, Entry | None]] = []

    def join(was: Entry, now: Entry) -> None:
        pairs.append((was, now))
        del old[was], new[now]

    def pair_by(mark: Callable[[Entry], Hashable], marks: Callable[[Entry], Iterable[Hashable]] | None = None) -> None:
        waiting = {mark(entry): entry for entry in old}
        for entry in list(new):
            found = (waiting.pop(key, None) for key in (marks(entry) if marks else [mark(entry)]))
            if was := next(filter(None, found), None):
                join(was, entry)

    pair_by(lambda entry: (entry.source.settings.name, entry.path))
    pair_by(lambda entry: entry.id.key)
    pair_by(lambda entry: entry.id.key, lambda entry: [alias.key for alias in aliases_of(entry)])
    pair_by(lambda entry: entry.document.body or entry)

    lines = {entry: set(map(str.strip, entry.document.body.split("\n"))) - {""} for entry in old | new}
    holders = defaultdict(list)
    for entry in old:
        for line in lines[entry]:
            holders[line].append(entry)
    for entry in list(new):
        votes = Counter(
            was for line in lines[entry] if len(holders[line]) <= _COMMON_LINE for was in holders[line] if was in old
        )
        for was, _ in votes.most_common(1):
            # As for Git, half of the text must be the same.
            shared, *sizes = (sum(map(len, text)) for text in (lines[was] & lines[entry], lines[was], lines[entry]))
            if 2 * shared >= max(sizes):
                join(was, entry)
    return [*pairs, *((entry, None) for entry in old), *((None, entry) for entry in new)]
