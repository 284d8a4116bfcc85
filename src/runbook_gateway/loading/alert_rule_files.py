"""Finding and reading the configured alert rule files."""

import glob
import os
import re
from collections.abc import Hashable

from runbook_gateway.documents.alert_rules import MAX_BYTES, AlertRuleFile, parse_rule_file, skipped
from runbook_gateway.globs import path_matches
from runbook_gateway.sources.git import Repository
from runbook_gateway.sources.trees import CommitTree, DiskTree, File, Tree, relative_to

_RULE_FILE = re.compile(r"\.(ya?ml|rules|json)\Z", re.IGNORECASE)


def fixed_part(pattern: str) -> str:
    """The folder or file that a glob starts from."""
    while glob.has_magic(pattern) and not os.path.exists(pattern):
        pattern = os.path.dirname(pattern)
    return pattern


class AlertRuleReader:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = patterns
        self._known: dict[tuple[str, Hashable], AlertRuleFile] = {}
        self._by_content: dict[tuple[str, int], AlertRuleFile] = {}

    def read(self, commit: CommitTree | None = None) -> tuple[AlertRuleFile, ...]:
        """From disk; or, for the patterns inside its repository, from `commit`."""
        found: dict[str, AlertRuleFile] = {}
        known, self._known = self._known, {}
        by_content, self._by_content = self._by_content, {}
        for pattern in self.patterns:
            try:
                tree, files = _matching(pattern, commit)
            except OSError as error:
                cause = f"{str(error.strerror).lower()}. Correct `alert_rules` or --alerts."
                key = (pattern, cause)
                found[pattern] = self._known[key] = known.get(key) or skipped(os.path.basename(pattern), None, cause)
                continue
            changed = [file for file in files if (file.path, file.stamp) not in known]
            for file, data in zip(changed, tree.read(changed, MAX_BYTES + 1), strict=True):
                if isinstance(data, OSError):
                    parsed = skipped(file.path, None, f"the file cannot be read: {data.strerror}.")
                else:
                    content = file.path, hash(data)
                    parsed = self._by_content[content] = by_content.get(content) or parse_rule_file(file.path, data)
                known[file.path, file.stamp] = parsed
            for file in files:
                found[f"{_root(tree)}/{file.path}"] = self._known[file.path, file.stamp] = known[file.path, file.stamp]
        return tuple(found.values())


def _root(tree: Tree) -> str:
    return tree.root if isinstance(tree, DiskTree) else ""


def _matching(pattern: str, commit: CommitTree | None) -> tuple[Tree, list[File]]:
    """Paths come out relative to their repository, as findings and forges need them."""
    start = fixed_part(pattern)
    wildcard = pattern[len(start) :].replace(os.sep, "/").strip("/")
    is_file = (not os.path.isdir(start) and bool(_RULE_FILE.search(start))) or os.path.isfile(start)
    folder = os.path.realpath(os.path.dirname(start) if is_file else start, strict=commit is None)
    repository = Repository.around(folder)
    root = repository.root if repository else folder if is_file else os.path.dirname(folder)
    inside = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/")
    tree: Tree = commit if commit and commit.repository == repository else DiskTree(root)

    if is_file:
        file = tree.file(f"{inside}/{os.path.basename(start)}".lstrip("/"))
        files = [file] if file else []
    else:
        files = tree.files(inside, lambda path: bool(_RULE_FILE.search(path)))
    if wildcard:
        files = [file for file in files if path_matches(relative_to(inside, file.path) or "", ["/" + wildcard])]
    if not files and commit is None:
        raise FileNotFoundError(0, "no rule file (*.yaml, *.yml, *.rules) is there")
    return tree, files
