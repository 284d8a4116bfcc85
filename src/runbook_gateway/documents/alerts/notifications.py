"""A notification, as it arrived. It is untrusted: nothing of it is ever given back but alerts' names."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from runbook_gateway.documents.alerts.alert import Alert, labelled_alerts
from runbook_gateway.documents.alerts.names import parts_of
from runbook_gateway.documents.alerts.notification_links import all_links, runbook_links, without_links
from runbook_gateway.documents.alerts.notification_text import alerts_in_text
from runbook_gateway.documents.alerts.plain_text import plain_text, with_plain_line_ends
from runbook_gateway.documents.alerts.states import has_resolved_field
from runbook_gateway.ids import nfc

_MAX_DEPTH = 30
_JSON_STARTS_WITHIN_CHARS = 200
_MAX_DESCRIPTION_LINKS = 10
# Where PagerDuty and Opsgenie keep the title of an event, an incident or an alert.
_INCIDENT_TITLES = (("payload", "summary"), ("data", "title"), ("incident", "title"), ("alert", "message"))


class Notification:
    def __init__(self, written: str) -> None:
        written = with_plain_line_ends(nfc(written)).removeprefix("\ufeff").strip()
        # Text that is copied from a chat often has a code fence around it.
        self.written = written.removeprefix("```").removesuffix("```").strip()
        self._json = _json_in(self.written)

    @property
    def is_json(self) -> bool:
        return self._json is not None

    @cached_property
    def text(self) -> str:
        """All that it says. Of JSON, each string is a line, with its key as the label."""
        if self._json is None:
            # JSON that was cut short still has its line breaks escaped.
            return plain_text(self.written.replace("\\n", "\n") if "\\" in self.written else self.written)
        # The first line stays empty, since a text's first line counts as its title.
        return "\n".join(["", *_lines(self._json, "", 0)])

    @cached_property
    def words(self) -> str:
        """Its text without the URLs."""
        return without_links(self.text)

    @cached_property
    def alerts(self) -> list[Alert]:
        """Those that a format we know tells of. A bare name has no format."""
        objects = list(_objects(self._json, 0))
        for read in (_alert_object, _cloudwatch_alarm):
            alerts = [alert for each in objects for alert in read(each)]
            if alerts:
                return alerts
        # A block of labels in one of the strings lists a group's alerts, of which the common labels say less.
        if objects and "alertname = " not in self.written:
            alerts = [alert for each in objects for alert in _common_labels(each)]
            if alerts:
                return [self._with_rest_of_message(alerts[0])] if len({alert.name for alert in alerts}) == 1 else alerts
        return alerts_in_text(self.text, self.words)

    @property
    def incident(self) -> Alert | None:
        """The alert that an incident is about, should its whole title be a name."""
        for each in _objects(self._json, 0):
            for holder, key in _INCIDENT_TITLES:
                title = _text(_object(each, holder), key).strip()
                if title:
                    return self._with_rest_of_message(Alert(title))
        return None

    def _with_rest_of_message(self, alert: Alert) -> Alert:
        """Where a message is about one alert, its link and its state may stand anywhere in it."""
        is_resolved = alert.is_resolved or has_resolved_field(self.text)
        return alert._replace(links=alert.links or runbook_links(self.text), is_resolved=is_resolved)


def _json_in(text: str) -> list[Any] | None:
    """Returns the JSON in `text` between the words before and after it, or None if it holds none."""
    start = text.find("{", 0, _JSON_STARTS_WITHIN_CHARS)
    if start < 0 or '"' not in text[start : start + 80]:
        return None
    before = text[:start].rstrip()
    if before.endswith("["):
        start = len(before) - 1
    elif "]" in before or "Labels:" in before:
        # A title or a block of labels, with JSON somewhere in it.
        return None
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    return [text[:start], value, text[end:]]


def _unwrapped(value: Any) -> Any:
    """One service often passes on another's JSON as a string."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        return _json_in(value) or value
    return value


def _objects(value: Any, depth: int) -> Iterator[dict[str, Any]]:
    """Yields each object in the value, outermost first, without looking inside an alert."""
    value = _unwrapped(value)
    if isinstance(value, dict):
        yield value
        value = [] if "alertname" in _object(value, "labels") else list(value.values())
    if isinstance(value, list) and depth < _MAX_DEPTH:
        for item in value:
            yield from _objects(item, depth + 1)


def _lines(value: Any, key: str, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        return
    value = _unwrapped(value)
    if isinstance(value, list):
        for item in value:
            yield from _lines(item, key, depth + 1)
    elif isinstance(value, dict):
        url = _text(value, "url", "href")
        if url:
            # A button's words say what its link is.
            yield f"<{url}|{_text(value, 'text') or _text(_object(value, 'text'), 'text')}>"
        for inner_key, item in value.items():
            yield from _lines(item, inner_key, depth + 1)
    elif isinstance(value, str) and value.strip():
        yield _line(key, plain_text(nfc(value)).strip())


def _line(key: str, text: str) -> str:
    if not key:
        return text
    # With its words apart, a key such as `group_key` is not taken for a name.
    label = " ".join(parts_of(key))
    return f"{label}:\n{text}" if "alertname = " in text else f"{label}: {text}"


def _object(part: dict[str, Any], key: str) -> dict[str, Any]:
    value = part.get(key)
    return value if isinstance(value, dict) else {}


def _text(part: dict[str, Any], *keys: str) -> str:
    for key in keys:
        value = part.get(key)
        if value and isinstance(value, str):
            return value
    return ""


def _alert_object(part: dict[str, Any]) -> list[Alert]:
    """Reads one alert of a webhook, or of Alertmanager's or Prometheus's API."""
    return labelled_alerts(_object(part, "labels"), _object(part, "annotations"), part.get("status") == "resolved")


def _cloudwatch_alarm(part: dict[str, Any]) -> list[Alert]:
    name = _text(part, "AlarmName", "alarmName")
    if not name:
        return []
    description = _text(part, "AlarmDescription") or _text(_object(part, "configuration"), "description")
    state = _text(part, "NewStateValue") or _text(_object(part, "state"), "value")
    links = runbook_links(description) or all_links(description)[:_MAX_DESCRIPTION_LINKS]
    return [Alert(name, is_resolved=state == "OK", links=links, annotations={"description": description})]


def _common_labels(part: dict[str, Any]) -> list[Alert]:
    """Reads a webhook without its list of alerts, Opsgenie's details, or only the labels."""
    labels = _object(part, "groupLabels") | _object(part, "commonLabels") or part
    return labelled_alerts(labels, _object(part, "commonAnnotations"), part.get("status") == "resolved")
