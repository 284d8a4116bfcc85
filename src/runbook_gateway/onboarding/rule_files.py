"""Which files hold a repository's alert rules."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field

from runbook_gateway.documents.alerts.rules import AlertRule, AlertRuleFile, parse_rule_file
from runbook_gateway.loading.alert_rule_files import RULE_FILE
from runbook_gateway.onboarding.folders import folders_of
from runbook_gateway.onboarding.inventory import Inventory
from runbook_gateway.onboarding.old_copies import has_old_name
from runbook_gateway.onboarding.page_kinds import is_sample
from runbook_gateway.paths import folders_above

_TEMPLATE_EXTENSION = re.compile(r"\.(jsonnet|libsonnet|j2|tpl|tmpl|gotmpl)\Z")
# Parsing every manifest would be slow. Each form of rule has one key from each of these.
_LIST_KEY = re.compile(rb"""(?:alert|rules)\\?["']?\s*:""")
_CONDITION_KEY = re.compile(rb"""(?:expr|query|condition|uid)\\?["']?\s*:""")
_ALERT_KEY = re.compile(rb"""^[\s{-]*+["']?alert["']?:[ \t]*+\S""", re.MULTILINE)


@dataclass
class FoundRules:
    rules: list[AlertRule] = field(default_factory=list)
    # For `alert_rules`: files, and folders that hold nothing else.
    places: list[str] = field(default_factory=list)
    # Files whose rules cannot be read until they are rendered.
    templates: list[str] = field(default_factory=list)


def find_rules(inventory: Inventory) -> FoundRules:
    found = FoundRules()
    readable: list[AlertRuleFile] = []
    for path in inventory.files:
        is_template = _TEMPLATE_EXTENSION.search(path) is not None
        if not is_template and not RULE_FILE.search(path):
            continue
        data = inventory.read(path)
        if not _LIST_KEY.search(data) or not _CONDITION_KEY.search(data):
            continue
        file = None if is_template else parse_rule_file(path, data)
        if file and (file.rules or (file.is_rule_file and not file.problem)):
            readable.append(file)
        elif _ALERT_KEY.search(data) and not _is_aside(path):
            found.templates.append(path)

    chosen = [file for file in readable if not _is_aside(file.path)]
    if not chosen and not found.templates:
        chosen = [file for file in readable if "test" not in file.path.lower()]
    for file in chosen:
        found.rules += file.rules
    found.places = _as_folders(chosen, inventory)
    return found


def _is_aside(path: str) -> bool:
    """Rules in tests, examples and archives count only where there are no others."""
    return is_sample(path) or any(map(has_old_name, folders_of(path)))


def _as_folders(rule_files: list[AlertRuleFile], inventory: Inventory) -> list[str]:
    """A folder is better than its files, since it takes in those that are added later."""
    paths = {file.path for file in rule_files}
    others = [path for path in inventory.files if RULE_FILE.search(path) and path not in paths]
    # The root, and each folder that would bring in something else.
    barred = {""}
    for path in others + inventory.vendored:
        barred.update(folders_above(path))

    by_place = defaultdict(list)
    for file in rule_files:
        # One with only recording rules may lie in such a folder, but is no reason to name it.
        if file.rules:
            open_folders = (folder for folder in folders_above(file.path) if folder not in barred)
            by_place[next(open_folders, file.path)].append(file.path)

    places = []
    for inside in by_place.values():
        places.append(inside[0] if len(inside) == 1 else posixpath.commonpath(inside) + "/")
    return places
