"""Looking up each alert of a notification, once."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from runbook_gateway.catalog.alerts.router import AlertRouter, Match
from runbook_gateway.catalog.alerts.titles import labels_in_title, name_in_title
from runbook_gateway.documents.alerts.names import name_in
from runbook_gateway.documents.alerts.notification_text import Alert, bare_link
from runbook_gateway.documents.alerts.notifications import alerts_in
from runbook_gateway.documents.alerts.rules import AlertRule

MAX_LOOKUPS = 100
_MAX_NAME_CHARS = 500
_MAX_LINK_CHARS = 4000
# Longer than this, or with a sentence's punctuation, text that names nothing here is a description.
_MAX_UNKNOWN_NAME_WORDS = 4


class Lookup(NamedTuple):
    alert: Alert
    rules: list[AlertRule]
    # Served or not.
    matches: list[Match]

    @property
    def served(self) -> list[Match]:
        return [match for match in self.matches if match.entry.is_served]


class Lookups(NamedTuple):
    # Firing alerts first.
    done: list[Lookup]
    # How many alerts were past the limit, or had a title with no name in it.
    left_out: int


def look_up(text: str, link: str | None, labels: Mapping[str, str], router: AlertRouter) -> Lookups:
    """`text` is a name or a notification. `link` and `labels` are the caller's own."""
    alerts = [_with_name(alert, router) for alert in _alerts(text, router)]
    usable = [alert for alert in alerts if alert.name or alert.links]
    nameless = len(alerts) - len(usable)
    if link:
        usable = _with_link(usable, link)
    distinct = _distinct(usable, labels, router)

    done = []
    for alert in distinct[:MAX_LOOKUPS]:
        name = alert.name or ""
        rules = router.rules(name, alert.labels)
        matches = router.route(name, rules, alert.labels, alert.links)
        is_named = alert.name and not (alert.may_be_prose and _reads_like_prose(name))
        if matches or rules or is_named:
            done.append(Lookup(alert, rules, matches))
    return Lookups(done, nameless + len(distinct[MAX_LOOKUPS:]))


def _alerts(text: str, router: AlertRouter) -> list[Alert]:
    # Text that is copied from a chat often has a code fence around it.
    text = text.removeprefix("```").removesuffix("```").strip()
    is_one_line = "\n" not in text and len(text) <= _MAX_NAME_CHARS
    alerts = alerts_in(text)
    if not is_one_line or (alerts and not router.knows(text)):
        return alerts
    if text.startswith(("{", "[{", "[]")):
        return []
    name = text if router.knows(text) else name_in(text)
    return [Alert(name, {}, may_be_prose=True)]


def _with_name(alert: Alert, router: AlertRouter) -> Alert:
    if alert.title:
        name = name_in_title(alert.title, router)
        return alert._replace(name=name, labels=labels_in_title(alert.title, name, router) if name else {})
    if alert.name and len(alert.name) > _MAX_NAME_CHARS:
        return alert._replace(name=None)
    return alert


def _with_link(alerts: list[Alert], link: str) -> list[Alert]:
    if len({alert.name for alert in alerts}) == 1:
        return [alert._replace(links=(link,)) for alert in alerts]
    # It cannot be the link of every alert in a mixed group.
    return [*alerts, Alert(None, {}, (link,))]


def _distinct(alerts: list[Alert], given_labels: Mapping[str, str], router: AlertRouter) -> list[Alert]:
    """A group is mostly one alert on many instances. Only the labels that its rules care about tell them apart."""
    deciding: dict[str | None, list[str]] = {}
    distinct: dict[Hashable, Alert] = {}
    for alert in sorted(alerts, key=lambda alert: alert.is_resolved):
        if alert.name not in deciding:
            deciding[alert.name] = router.deciding_labels(alert.name or "")
        labels = {}
        for name in deciding[alert.name]:
            value = given_labels.get(name, alert.labels.get(name))
            if isinstance(value, str):
                labels[name] = value
        key = (alert.name, alert.links, *labels.items())
        if key not in distinct:
            links = tuple(bare_link(link) for link in alert.links if len(link) <= _MAX_LINK_CHARS)
            distinct[key] = alert._replace(labels=labels, links=links)
    return list(distinct.values())


def _reads_like_prose(text: str) -> bool:
    words = text.split()
    has_punctuation = any(word.endswith((",", ".", "?", "!")) for word in words)
    return len(words) > _MAX_UNKNOWN_NAME_WORDS or (len(words) > 1 and has_punctuation)
