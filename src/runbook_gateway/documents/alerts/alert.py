"""One alert of a notification."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from runbook_gateway.documents.alerts.rules import link_in

# The size of a whole notification.
MAX_BYTES = 64 * 1024
# What leads from an alert to a runbook.
MatchedBy = Literal["runbook_url", "alerts", "alert_rule", "file_name", "heading"]
FoundBy = Literal[
    # A format that we know has it in the place for a name.
    "format",
    # The caller passed nothing else.
    "whole_text",
    # There is no name, only a link.
    "link",
    # The next five are names that we know, found in the text. A rule or an `alerts` key has this one.
    "declared",
    # `DiskFull`, for a file or a heading.
    "camel_case",
    # `Triggered: Queue backlog`, for a file.
    "label",
    # `node_exporter`, which could as well be a job.
    "word",
    # `disk full`, for DiskFull, which could as well be a part of a sentence.
    "prose",
    # Nothing was found, so this is the title or the first line.
    "guess",
]
DOUBTFUL = ("word", "prose")
_NONE: Mapping[str, Any] = MappingProxyType({})


class Title(NamedTuple):
    """The words of `[FIRING:1] grouped (others)`, which are labels' values without their names."""

    grouped: tuple[str, ...]
    others: tuple[str, ...]
    is_of_several: bool


class Alert(NamedTuple):
    # None where there is only a link, or a title whose words are still to be told apart.
    name: str | None
    found_by: FoundBy = "format"
    # Whether this is surely an alert, with its whole name.
    is_certain: bool = True
    is_resolved: bool = False
    links: tuple[str, ...] = ()
    labels: Mapping[str, Any] = _NONE
    annotations: Mapping[str, Any] = _NONE
    title: Title | None = None
    # Known names in the same text that were not taken for alerts.
    names_nearby: tuple[str, ...] = ()


def labelled_alerts(labels: Mapping[str, Any], annotations: Mapping[str, Any], is_resolved: bool) -> list[Alert]:
    name = labels.get("alertname")
    if not name or not isinstance(name, str):
        return []
    link = link_in(annotations, labels)
    alert = Alert(name, is_resolved=is_resolved, links=(link,) if link else (), labels=labels, annotations=annotations)
    # When a query fails, Grafana fires an alert of its own, with the rule's name and annotations in it.
    rule_name = labels.get("rulename")
    if name in ("DatasourceNoData", "DatasourceError") and isinstance(rule_name, str):
        return [alert._replace(name=rule_name), Alert(name, is_resolved=is_resolved)]
    return [alert]
