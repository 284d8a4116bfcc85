"""Where a checkout stands: its commit, its reviewed branch, its remotes and its depth."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from runbook_gateway.sources.git import YES_OR_NO, GitError, Repository, split_at_nul
from runbook_gateway.sources.probes import Probes

_REF_FORMAT = "--format=%(refname) %(objectname) %(*objectname) %(symref)"
_USUAL_BRANCHES = ("refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master")
# Whatever Git would tell us changes only with one of these, or with a ref's own file.
_WORKTREE_FILES = ("HEAD", "config.worktree", "reftable/tables.list")
_SHARED_FILES = ("config", "shallow", "packed-refs", "reftable/tables.list")


class Branch(NamedTuple):
    # As people write it, such as origin/main.
    name: str
    commit: str


@dataclass(frozen=True)
class Depth:
    """How much of its history a clone has."""

    # The commits whose parents a shallow clone left out.
    boundary: frozenset[str] = field(default_factory=frozenset)
    is_partial: bool = False
    # A partial clone's packs. Each new one brings files that it lacked.
    packs: frozenset[str] = field(default_factory=frozenset)

    @property
    def is_whole(self) -> bool:
        return not self.boundary and not self.is_partial


@dataclass(frozen=True)
class Position:
    # None before the first commit.
    head: str | None
    # The branch that changes are merged into after review, where there is one.
    reviewed: Branch | None
    # That of `origin` comes first.
    remote_urls: tuple[str, ...]
    depth: Depth


class _Ref(NamedTuple):
    # Where a symbolic ref leads, else its own name.
    target: str
    commit: str


def position_of(repository: Repository, reviewed_ref: str | None, probes: Probes) -> Position:
    """`probes` gets the files that would change the answer. Raises GitError and OSError."""
    named = _spellings(reviewed_ref) if reviewed_ref else _USUAL_BRANCHES
    # Side by side, since starting a process is most of the cost.
    asking_head = repository.start("rev-parse", "--git-dir", "--git-common-dir", "--verify", "--quiet", "HEAD")
    asking_remotes = repository.start("config", "--null", "--get-regexp", r"^remote\..*\.(url|promisor)$")
    asking_refs = repository.start("for-each-ref", _REF_FORMAT, "refs/remotes/*/HEAD", *named)

    own_folder, shared_folder, *found = asking_head.text(YES_OR_NO).splitlines()
    own_folder = os.path.join(repository.root, own_folder)
    shared_folder = os.path.join(repository.root, shared_folder)
    branch = _checked_out_branch(own_folder)
    if not found and branch and os.path.exists(os.path.join(shared_folder, branch)):
        # Git answers as it does before the first commit.
        raise GitError(f"the branch {branch} is damaged")
    urls, is_partial = _remotes(asking_remotes.text(YES_OR_NO))
    refs = _refs(asking_refs.text())
    candidates = list(named)
    if not reviewed_ref:
        candidates = [f"refs/remotes/{remote}/HEAD" for remote in urls] + candidates

    for name in _WORKTREE_FILES:
        probes.look_at(os.path.join(own_folder, name))
    targets = [ref.target for ref in refs.values()]
    for name in (*_SHARED_FILES, *candidates, *targets, branch or "HEAD"):
        probes.look_at(os.path.join(shared_folder, name))
    packs = _packs(shared_folder, probes) if is_partial else frozenset()
    return Position(
        head=found[0] if found else None,
        reviewed=_first_branch(candidates, refs),
        remote_urls=tuple(urls.values()),
        depth=Depth(shallow_boundary(shared_folder), is_partial, packs),
    )


def _packs(git_folder: str, probes: Probes) -> frozenset[str]:
    folder = os.path.join(git_folder, "objects", "pack")
    return frozenset(os.listdir(folder) if probes.look_at(folder) else ())


def shallow_boundary(git_folder: str) -> frozenset[str]:
    try:
        with open(os.path.join(git_folder, "shallow"), encoding="ascii") as file:
            return frozenset(file.read().split())
    except FileNotFoundError:
        return frozenset()


def _spellings(ref: str) -> tuple[str, ...]:
    """What a source's `ref` can mean. The remote's copy comes first, since a local one may hold unpushed commits."""
    if ref.startswith("refs/"):
        return (ref,)
    return f"refs/remotes/origin/{ref}", f"refs/heads/{ref}", f"refs/remotes/{ref}", f"refs/tags/{ref}"


def _checked_out_branch(git_folder: str) -> str | None:
    with open(os.path.join(git_folder, "HEAD"), "rb") as file:
        content = os.fsdecode(file.read()).strip()
    return content.removeprefix("ref: ") if content.startswith("ref: ") else None


def _remotes(settings: str) -> tuple[dict[str, str], bool]:
    """Each remote's URL, `origin` first, and whether one of them left blobs out."""
    urls = {}
    is_partial = False
    for item in split_at_nul(settings):
        key, _, value = item.partition("\n")
        name, _, setting = key.removeprefix("remote.").rpartition(".")
        if setting == "url":
            urls[name] = value
        else:
            is_partial = True
    origin_first = sorted(urls, key=lambda name: name != "origin")
    return {name: urls[name] for name in origin_first}, is_partial


def _refs(listing: str) -> dict[str, _Ref]:
    refs = {}
    for line in listing.split("\n")[:-1]:
        name, own_object, tagged_object, target = line.split(" ")
        refs[name] = _Ref(target or name, tagged_object or own_object)
    return refs


def _first_branch(candidates: list[str], refs: dict[str, _Ref]) -> Branch | None:
    for name in candidates:
        if name in refs:
            ref = refs[name]
            return Branch(ref.target.split("/", 2)[-1], ref.commit)
    return None
