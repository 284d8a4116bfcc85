"""Prometheus rule files and PrometheusRule manifests."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from runbook_gateway import plain_yaml
from runbook_gateway.documents.masking import masked
from runbook_gateway.problems import Problem

MAX_BYTES = 32 * 1024 * 1024
_LINK_KEYS = ("runbook_url", "runbook")
_LABEL_TEMPLATE = re.compile(r"\{\{-? *(?:\$labels|\.Labels)\.(\w+) *(\| *toLower *)?-?\}\}")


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
        known = {"alertname": self.name, **self.labels, **labels}

        def value(template: re.Match[str]) -> str:
            found = known.get(template[1], template[0])
            return found.lower() if template[2] else found

        return self.link and _LABEL_TEMPLATE.sub(value, self.link)


@dataclass(frozen=True, slots=True, eq=False)
class AlertRuleFile:
    path: str
    rules: tuple[AlertRule, ...] = ()
    problem: Problem | None = None


def skipped(path: str, line: int | None, cause: str) -> AlertRuleFile:
    return AlertRuleFile(path, problem=Problem("rule-file-skipped", line, f"These alert rules are skipped: {cause}"))


def parse_rule_file(path: str, data: bytes) -> AlertRuleFile:
    if len(data) > MAX_BYTES:
        return skipped(path, None, "the file is over 32 MiB. Split it up.")
    try:
        documents = plain_yaml.load_all(masked(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        return skipped(path, None, "the file is not UTF-8. Save it as UTF-8.")
    except plain_yaml.YamlError as error:
        return skipped(path, error.line, f"the file is not plain YAML ({error}). If it is a template, render it.")
    return AlertRuleFile(path, tuple(rule for document in documents for rule in _rules_in(document, path)))


def _rules_in(document: Any, path: str) -> Iterator[AlertRule]:
    if not isinstance(document, dict):
        return
    # `kubectl get -o yaml` wraps manifests in a list.
    for inner in [document.get("spec"), *_mappings(document.get("items"))]:
        yield from _rules_in(inner, path)
    for group in _mappings(document.get("groups")):
        for rule in _mappings(group.get("rules")):
            fields = _texts(rule)
            if "alert" not in fields:
                continue
            labels = _texts(group.get("labels")) | _texts(rule.get("labels"))
            annotations = _texts(rule.get("annotations"))
            links = (holder.get(key) for holder in (annotations, labels) for key in _LINK_KEYS)
            link = next(filter(None, links), None)
            expression, line = fields.get("expr", ""), rule.lines["alert"]
            yield AlertRule(fields["alert"], expression, fields.get("for"), labels, annotations, link, path, line)


def _mappings(value: Any) -> list[plain_yaml.Mapping]:
    return [item for item in value if isinstance(item, plain_yaml.Mapping)] if isinstance(value, list) else []


def _texts(value: Any) -> dict[str, str]:
    items = value.items() if isinstance(value, dict) else ()
    return {key: text.strip() for key, text in items if isinstance(text, str)}
