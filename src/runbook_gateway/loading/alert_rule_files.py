"""Finding and reading the configured alert rule files."""

import glob
import os
import re
from typing import NamedTuple

from runbook_gateway.documents.alerts.rules import MAX_BYTES, AlertRuleFile, parse_rule_file, skipped
from runbook_gateway.globs import path_matches
from runbook_gateway.loading.stamp_cache import StampCache
from runbook_gateway.paths import relative_to
from runbook_gateway.problems import Problem
from runbook_gateway.sources.commit_tree import CommitTree
from runbook_gateway.sources.disk_tree import DiskTree
from runbook_gateway.sources.git import Repository
from runbook_gateway.sources.trees import File, Tree

RULE_FILE = re.compile(r"\.(ya?ml|rules|json)\Z", re.IGNORECASE)
_NO_RULES = Problem(
    "rule-file-skipped",
    None,
    "No alert rule is here. Give Prometheus or Grafana rule files, manifests, Helm values, "
    "or a saved reply of Prometheus's /api/v1/rules.",
)


def fixed_part(pattern: str) -> str:
    """The folder or file that a glob starts from."""
    while glob.has_magic(pattern) and not os.path.exists(pattern):
        pattern = os.path.dirname(pattern)
    return pattern


class _Matching(NamedTuple):
    tree: Tree
    # The repository's root, or outside one a folder. Paths are from here, as findings and forges need them.
    root: str
    files: list[File]


class AlertRuleReader:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = patterns
        self.watched_paths: list[str] = []
        self._cache = StampCache(MAX_BYTES + 1, _parsed, _unreadable)

    def read(self, commit: CommitTree | None = None) -> tuple[AlertRuleFile, ...]:
        """From disk; or, for the patterns inside its repository, from `commit`."""
        self._cache.next_round()
        # By full path, since two patterns may match one file.
        found: dict[str, AlertRuleFile] = {}
        for pattern in self.patterns:
            try:
                tree, root, files = _matching(pattern, commit)
            except OSError as error:
                cause = f"{str(error.strerror).lower()}. Correct `alert_rules` or --alerts."
                found[pattern] = skipped(os.path.basename(pattern), None, cause)
                continue
            rule_files = self._cache.load(tree, files)
            # Other manifests may lie among the rule files, but there must be one.
            if rule_files and not any(file.is_rule_file for file in rule_files):
                rule_files[0] = AlertRuleFile(rule_files[0].path, problem=_NO_RULES, is_rule_file=False)
            for file in rule_files:
                found[os.path.join(root, file.path)] = file
        if commit is None:
            self.watched_paths = [*map(fixed_part, self.patterns), *map(os.path.dirname, found)]
        return tuple(found.values())


def _parsed(file: File, data: bytes) -> AlertRuleFile:
    return parse_rule_file(file.path, data)


def _unreadable(file: File, error: OSError) -> AlertRuleFile:
    return skipped(file.path, None, f"the file cannot be read: {error.strerror}.")


def _has_rule_extension(path: str) -> bool:
    return RULE_FILE.search(path) is not None


def _matching(pattern: str, commit: CommitTree | None) -> _Matching:
    start = fixed_part(pattern)
    wildcard = pattern[len(start) :].replace(os.sep, "/").strip("/")
    # A file that only `commit` has is known by its extension.
    is_file = os.path.isfile(start) or (not os.path.isdir(start) and _has_rule_extension(start))
    folder = os.path.realpath(os.path.dirname(start) if is_file else start, strict=commit is None)
    repository = Repository.around(folder)
    if repository:
        root = repository.root
    elif is_file:
        root = folder
    else:
        root = os.path.dirname(folder)
    inside = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/")
    tree: Tree = commit if commit and commit.repository == repository else DiskTree(root)

    if is_file:
        file = tree.file(f"{inside}/{os.path.basename(start)}".lstrip("/"))
        files = [file] if file else []
    else:
        files = tree.files(inside, _has_rule_extension)
    if wildcard:
        files = [file for file in files if path_matches(relative_to(inside, file.path) or "", ["/" + wildcard])]
    if not files and commit is None:
        raise FileNotFoundError(0, "no rule file (*.yaml, *.yml, *.rules, *.json) is there")
    return _Matching(tree, root, files)
