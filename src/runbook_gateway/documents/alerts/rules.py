"""Alert rules, wherever in a YAML or JSON file they stand."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from runbook_gateway import plain_yaml
from runbook_gateway.documents.alerts import link_templates
from runbook_gateway.documents.alerts.rule_forms import RuleDefinition, definition_in, texts
from runbook_gateway.documents.masking import masked, safe_text
from runbook_gateway.problems import Problem

MAX_BYTES = 32 * 1024 * 1024
_LINK_KEYS = ("runbook_url", "runbook", "playbook_url", "playbook")
# A ConfigMap or a Helm value holds a whole rule file as one string.
_EMBEDDED_RULES = re.compile(r"""^[ -]*+(?:alert|groups):\s|"groups"\s*:\s*\[""", re.MULTILINE)
_MAX_EMBEDDING = 2
# JSON writes an emoji as two escapes, which YAML does not allow.
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


@dataclass(frozen=True, slots=True, eq=False)
class AlertRule:
    name: str
    expression: str
    pending_for: str | None
    labels: dict[str, str]
    annotations: dict[str, str]
    link: str | None
    path: str
    line: int

    def filled_link(self, labels: Mapping[str, str]) -> str | None:
        """The link with `{{ $labels.x }}` filled in, as far as the labels are known."""
        if self.link is None:
            return None
        return link_templates.filled(self.link, {"alertname": self.name, **self.labels, **labels})


@dataclass(frozen=True, slots=True)
class AlertRuleFile:
    path: str
    rules: tuple[AlertRule, ...] = ()
    problem: Problem | None = None
    # True also for a file with an empty list of rules, or with only recording rules.
    is_rule_file: bool = True

    @property
    def is_skipped(self) -> bool:
        """Whether it may hold rules that could not be read."""
        return self.problem is not None and self.is_rule_file


def link_in(annotations: Mapping[str, Any], labels: Mapping[str, Any]) -> str | None:
    for holder in (annotations, labels):
        if holder.keys().isdisjoint(_LINK_KEYS):
            continue
        for key in _LINK_KEYS:
            link = holder.get(key)
            if link and isinstance(link, str):
                return link
    return None


def skipped(path: str, line: int | None, cause: str) -> AlertRuleFile:
    return AlertRuleFile(path, problem=_skipping(line, cause))


def _skipping(line: int | None, cause: str) -> Problem:
    return Problem("rule-file-skipped", line, f"These alert rules are skipped: {safe_text(cause)}")


def parse_rule_file(path: str, data: bytes) -> AlertRuleFile:
    if len(data) > MAX_BYTES:
        return skipped(path, None, "the file is over 32 MiB. Split it up.")
    try:
        text = masked(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return skipped(path, None, "the file is not UTF-8. Save it as UTF-8.")
    finder = _RuleFinder(path)
    finder.read(text, _Place())
    return AlertRuleFile(path, tuple(finder.rules), finder.problem, finder.is_rule_file)


@dataclass(frozen=True)
class _Place:
    """Where a text stands in the file."""

    # How many strings it is nested in.
    embedding: int = 0
    lines_above: int = 0
    # A quoted string's lines are not the file's, so all that is in it is put on the line of its key.
    only_line: int | None = None

    def line(self, inner_line: int) -> int:
        return self.only_line or self.lines_above + inner_line


class _RuleFinder:
    def __init__(self, path: str) -> None:
        self._path = path
        self.rules: list[AlertRule] = []
        self.problem: Problem | None = None
        self.is_rule_file = False

    def read(self, text: str, place: _Place) -> None:
        text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text)
        try:
            documents = plain_yaml.load_all(text)
        except plain_yaml.YamlError as error:
            cause = f"the file is not plain YAML ({error}). If it is a template, render it."
            self.problem = self.problem or _skipping(place.line(error.line), cause)
            self.is_rule_file = True
            return
        self._search(documents, text.split("\n"), place)

    def _search(self, value: Any, lines: list[str], place: _Place) -> None:
        if isinstance(value, list):
            for item in value:
                if not self._take_rule(item, place, group_labels={}, is_listed_as_rule=False):
                    self._search(item, lines, place)
        elif isinstance(value, plain_yaml.Mapping):
            for key in value:
                self._search_under(key, value, lines, place)

    def _search_under(self, key: str, holder: plain_yaml.Mapping, lines: list[str], place: _Place) -> None:
        value = holder[key]
        if key == "metadata":
            # kubectl keeps a second copy of the whole manifest there.
            return
        if key == "groups" and not value:
            self.is_rule_file = True
        if key == "rules" and self._take_rules(value, place, texts(holder.get("labels"))):
            self.is_rule_file = True
        elif not isinstance(value, str):
            self._search(value, lines, place)
        elif place.embedding < _MAX_EMBEDDING and _EMBEDDED_RULES.search(value):
            self._read_embedded(value, holder.lines[key], lines, place)

    def _read_embedded(self, text: str, key_line: int, lines: list[str], place: _Place) -> None:
        is_block = re.search(r":\s+\|", "".join(lines[key_line - 1 : key_line]))
        only_line = place.only_line if is_block else place.line(key_line)
        self.read(text, _Place(place.embedding + 1, place.line(key_line), only_line))

    def _take_rules(self, rules: Any, place: _Place, group_labels: dict[str, str]) -> bool:
        """Whether what stands under a `rules` key is a group's rules. Other manifests have that key too."""
        if isinstance(rules, list):
            taken = [self._take_rule(rule, place, group_labels, is_listed_as_rule=True) for rule in rules]
            return any(taken) or not rules
        if not isinstance(rules, plain_yaml.Mapping):
            return False
        # Some charts key their rules by name.
        named = {name: rule for name, rule in rules.items() if "expr" in texts(rule)}
        for name, rule in named.items():
            if "alert" not in rule and "record" not in rule:
                rule["alert"] = name
                rule.lines["alert"] = rules.lines[name]
            self._take_rule(rule, place, group_labels, is_listed_as_rule=True)
        return bool(named)

    def _take_rule(self, rule: Any, place: _Place, group_labels: dict[str, str], is_listed_as_rule: bool) -> bool:
        """Whether it is a rule, of either kind. Only one that alerts is kept."""
        if not isinstance(rule, plain_yaml.Mapping) or not (is_listed_as_rule or "expr" in rule):
            return False
        definition = definition_in(rule)
        if definition is None:
            return "record" in rule or rule.get("type") == "recording"
        self.rules.append(self._safe_rule(definition, rule, group_labels, place))
        self.is_rule_file = True
        return True

    def _safe_rule(
        self, definition: RuleDefinition, rule: plain_yaml.Mapping, group_labels: dict[str, str], place: _Place
    ) -> AlertRule:
        """YAML escapes can spell hidden text or a credential, so each text is cleaned as it has been read."""
        labels = _safe_texts(group_labels | texts(rule.get("labels")))
        annotations = _safe_texts(texts(rule.get("annotations")))
        return AlertRule(
            name=safe_text(definition.name),
            expression=safe_text(definition.expression),
            pending_for=safe_text(definition.pending_for) or None,
            labels=labels,
            annotations=annotations,
            link=link_in(annotations, labels),
            path=self._path,
            line=place.line(definition.line),
        )


def _safe_texts(mapping: dict[str, str]) -> dict[str, str]:
    return {safe_text(key): safe_text(text) for key, text in mapping.items()}
