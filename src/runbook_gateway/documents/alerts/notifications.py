"""The alerts in a notification, as it arrived. It is untrusted: only names, labels and links are taken from it."""

import json
from collections.abc import Iterator
from typing import Any

from runbook_gateway.documents.alerts.notification_text import (
    Alert,
    alerts_in_text,
    any_links,
    labelled_alerts,
    runbook_links,
)

MAX_BYTES = 64 * 1024
_MAX_DEPTH = 10
# The keys under which one service wraps another's message. Nothing is looked for under any other.
_ENVELOPES = (
    *("alerts", "data"),  # Alertmanager, Grafana and Prometheus
    *("payload", "event", "incident", "messages", "body", "custom_details", "details", "firing"),  # PagerDuty
    *("alert",),  # Opsgenie
    *("Records", "Sns", "Message", "detail", "alarmData"),  # CloudWatch, through SNS, EventBridge or Lambda
    *("attachments", "blocks", "message", "text", "embeds"),  # chat
)
_TITLES = ("title", "summary", "alert_title", "event_title", "message", "Subject", "subject")
_TEXTS = (*_TITLES, "description", "text", "fallback", "pretext", "body", "details", "firing", "resolved")


def alerts_in(notification: str) -> list[Alert]:
    """Empty if it has no form that we know. A bare name has none."""
    message = _json_in(notification)
    if message is None:
        return alerts_in_text(notification)
    parts = list(_parts(message, 0))
    for read in (_alert_object, _cloudwatch_alarm, _label_text, _common_labels):
        alerts = [alert for part in parts for alert in read(part)]
        if alerts:
            return alerts
    return _from_titles(parts)


def _json_in(text: str) -> Any:
    """The object or list that `text` is, perhaps in a code fence or after a few words. None if it is not JSON."""
    start = text.find("{", 0, 200)
    if start < 0 or '"' not in text[start : start + 80]:
        return None
    before = text[:start].rstrip()
    if before.endswith("["):
        start = len(before) - 1
    elif "]" in before or "Labels:" in before:
        # A title or a block of labels, with JSON somewhere in it.
        return None
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        return None


def _parts(value: Any, depth: int) -> Iterator[dict[str, Any]]:
    """The message and each that is wrapped in it, outermost first."""
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        value = _json_in(value)
    if isinstance(value, list):
        for item in value:
            yield from _parts(item, depth + 1)
    elif isinstance(value, dict):
        yield value
        if "labels" in value:
            return
        for key in _ENVELOPES:
            if key in value:
                yield from _parts(value[key], depth + 1)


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
    """One alert of a webhook, or of Alertmanager's or Prometheus's API."""
    return labelled_alerts(_object(part, "labels"), _object(part, "annotations"), part.get("status") == "resolved")


def _cloudwatch_alarm(part: dict[str, Any]) -> list[Alert]:
    name = _text(part, "AlarmName", "alarmName")
    if not name:
        return []
    description = _text(part, "AlarmDescription") or _text(_object(part, "configuration"), "description")
    state = _text(part, "NewStateValue") or _text(_object(part, "state"), "value")
    return [Alert(name, {}, any_links(description), state == "OK")]


def _label_text(part: dict[str, Any]) -> list[Alert]:
    """The block of labels that Alertmanager gives PagerDuty as details, and Opsgenie as the description."""
    alerts = []
    for key in _TEXTS:
        text = _text(part, key)
        if "Labels:" in text:
            heading = "Alerts Resolved:\n" if key == "resolved" else ""
            alerts += [alert for alert in alerts_in_text(heading + text) if alert.name]
    return alerts


def _common_labels(part: dict[str, Any]) -> list[Alert]:
    """A webhook without its list of alerts, Opsgenie's details, or only the labels."""
    labels = _object(part, "groupLabels") | _object(part, "commonLabels") or part
    return labelled_alerts(labels, _object(part, "commonAnnotations"), part.get("status") == "resolved")


def _from_titles(parts: list[dict[str, Any]]) -> list[Alert]:
    texts = []
    for part in parts:
        texts += [_text(part, key) for key in _TEXTS]
        texts += _buttons(part)
    whole = "\n".join(dict.fromkeys(texts))
    alerts = alerts_in_text(whole)
    if any(alert.name or alert.title for alert in alerts):
        return alerts
    # A team's own template may make the name the whole title.
    for part in parts:
        title = _text(part, "ruleName", *_TITLES).strip()
        if title:
            return [Alert(title, {}, runbook_links(whole), may_be_prose=True)]
    return alerts


def _buttons(part: dict[str, Any]) -> list[str]:
    """Slack's buttons and PagerDuty's links, as Slack would write them in text."""
    written = []
    for key in ("actions", "links"):
        buttons = part.get(key)
        for button in buttons if isinstance(buttons, list) else []:
            if isinstance(button, dict):
                written.append(f"<{_text(button, 'url', 'href')}|{_text(button, 'text')}>")
    return written
