"""The catalog before and after a change, with each runbook paired with its former self."""

import os
import re
from dataclasses import dataclass

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.errors import SetupError
from runbook_gateway.loading.commits import at_commit
from runbook_gateway.loading.loader import Loader
from runbook_gateway.review.pairing import RunbookPair, paired
from runbook_gateway.sources.commit_tree import CommitTree
from runbook_gateway.sources.git import YES_OR_NO, Repository

_BRANCH_NAME = re.compile(r"(?!HEAD|[0-9a-f]{7,}$)\w[\w./-]*")


@dataclass(frozen=True)
class Change:
    repository: Repository
    base_commit: str
    before: Catalog
    after: Catalog
    pairs: list[RunbookPair]


def local_entries(catalog: Catalog) -> list[Entry]:
    return [entry for entry in catalog.listed if not entry.source.is_remote]


def local_pages(catalog: Catalog) -> list[Entry]:
    """Without those in formats that are not read."""
    return [entry for entry in local_entries(catalog) if not entry.is_unsupported]


def load_change(loader: Loader, working: Catalog, base: str, head: str | None = None) -> Change:
    """From the merge base to `head`, or to the working tree. Raises SetupError and GitError."""
    repository = _repository_of(working)

    def source_at(source: SourceState, commit: str) -> SourceState:
        is_in_it = source.checkout is not None and source.checkout.repository == repository
        return at_commit(source, commit) if is_in_it else source

    def catalog_at(commit: str) -> Catalog:
        sources = tuple(source_at(source, commit) for source in working.sources)
        return loader.compiler.compile(sources, loader.alert_rule_reader.read(CommitTree(repository, commit)))

    tip = _commit(repository, head or "HEAD")
    merge_base = repository.run("merge-base", _commit(repository, base), tip, accepted=YES_OR_NO).strip()
    if not merge_base:
        advice = _how_to_fetch(repository, base)
        raise SetupError(f"{base!r} and {head or 'HEAD'!r} have no common ancestor here. {advice}")
    before = catalog_at(merge_base)
    after = catalog_at(tip) if head else working
    return Change(repository, merge_base, before, after, paired(local_pages(before), local_pages(after)))


def _repository_of(catalog: Catalog) -> Repository:
    local = [source for source in catalog.sources if not source.is_remote]
    repositories = [source.checkout.repository for source in local if source.checkout]
    if not repositories:
        causes = "".join(f" Git failed: {source.failure}" for source in local if source.failure)
        raise SetupError(
            f"--base needs the runbooks folder to exist in a Git repository, and git to be on PATH.{causes}"
        )
    # Where sources lie in several repositories, the change is in the one that we are run from.
    here = Repository.around(os.getcwd())
    return here if here and here in repositories else repositories[0]


def _commit(repository: Repository, ref: str) -> str:
    commit = repository.commit_id(ref)
    if commit is None:
        raise SetupError(f"This clone has no commit {ref!r}. {_how_to_fetch(repository, ref)}")
    return commit


def _how_to_fetch(repository: Repository, ref: str) -> str:
    branch = ref.removeprefix("origin/")
    refspec = f" {branch}:refs/remotes/origin/{branch}" if _BRANCH_NAME.fullmatch(branch) else ""
    if repository.run("rev-parse", "--is-shallow-repository").strip() != "true":
        return f"Check the name, or run `git fetch origin{refspec}`."
    return (
        f"The clone is shallow. Run `git fetch --unshallow origin{refspec}`, or set `fetch-depth: 0` on "
        "actions/checkout, or `GIT_DEPTH: 0` in GitLab CI."
    )
