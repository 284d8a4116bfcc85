"""The formats of text that tell an alert's name: a block of labels, an `alertname`, and a few titles."""

import re

from runbook_gateway.documents.alerts.alert import Alert, Title, labelled_alerts
from runbook_gateway.documents.alerts.notification_links import runbook_links
from runbook_gateway.documents.alerts.states import has_resolved_field, says_resolved

_MAX_TITLES = 100
# Stands for a title's last word where that was cut short, since what is left could be another alert's whole name.
_CUT_WORD = "…"

# `name = value`, or a heading such as `Labels:`, `**Firing**` or `[2] Resolved`.
_BLOCK_LINE = re.compile(
    r"\n[^\w\n]*+(?:([\w.]++) = (.*\S)|(?:\d++\] |Alerts )?(Labels|Annotations|(?i:firing|resolved))[^\w\n]*+$)",
    re.MULTILINE,
)
_RUN_ON_BLOCK = re.compile(r"Labels: ++[-•] ")
_LOST_LINE_BREAK = re.compile(r" (?=[-•] [\w.]++ = |(?:Labels|Annotations|Source|Alerts Firing|Alerts Resolved):)")
# The value is quoted, or runs on to the next label or the end of the line.
_NAME_LABEL = re.compile(
    r"""\balertname\\?["'*]{0,2}\ ?[=:]\*?\ ?
    (?: \\?["'`] ([^"'`\\\n]{1,200}) | (\w[^\n]{0,200}?) (?= [,;|}] | \ [-•]?\ ?[\w.]+(?:\ ?=|:\ ) | $ ) )""",
    re.VERBOSE | re.MULTILINE,
)
_STATUS_TITLE = re.compile(r"\[(FIRING|RESOLVED)(?::(\d++))?(, ?RESOLVED:\d++)?\]([^\n]{0,1000})", re.IGNORECASE)
_CLOUDWATCH_NAME = re.compile(
    r"""(?:(ALARM|OK|INSUFFICIENT_DATA):|CloudWatch Alarm) ["“]([^\n]{1,255}?)["”] in """
    r"(?:the [^\"]{0,100}? entered the (OK) state)?"
)
_DATADOG_TITLE = re.compile(
    r"\[(?:Re-)?(Triggered|Recovered|Warn|No [Dd]ata|Renotify|Alerting|OK)"
    r"(?: on \{?([^\]\n]{0,500}?)\}?)?\] ([^\n]{1,500})"
)


def alerts_in_text(text: str, words: str) -> list[Alert]:
    """Reads the text by the first format that finds any alert. `words` is the text without its URLs."""
    alerts = _label_blocks(text)
    if alerts:
        return alerts
    for read in (_name_labels, _status_titles, _cloudwatch_names, _datadog_titles):
        alerts = read(words)[:_MAX_TITLES]
        if len(alerts) == 1:
            return [alerts[0]._replace(links=runbook_links(text))]
        if alerts:
            # Which link is whose cannot be told.
            return alerts
    return []


def _label_blocks(text: str) -> list[Alert]:
    """Reads the `name = value` lines of Alertmanager and Grafana, with or without their dashes and headings."""
    if "alertname = " not in text:
        return []
    if _RUN_ON_BLOCK.search(text):
        text = _LOST_LINE_BREAK.sub("\n", text)
    is_resolved = _starts_resolved(text.partition("alertname = ")[0])
    blocks: list[tuple[dict[str, str], dict[str, str], bool]] = []
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    pairs = labels
    for name, value, heading in _BLOCK_LINE.findall("\n" + text):
        is_next_name = name == "alertname" and pairs is labels and name in labels
        if heading == "Labels" or is_next_name:
            labels, annotations = {}, {}
            pairs = labels
        elif heading == "Annotations":
            pairs = annotations
        elif heading:
            is_resolved = heading.lower() == "resolved"
        if name:
            pairs[name] = value
        if name == "alertname" and pairs is labels:
            blocks.append((labels, annotations, is_resolved))
    if "Labels" not in text and all(len(block[0]) == 1 for block in blocks):
        # One such line is no block, and may hold more than the name.
        return []
    return [alert for block in blocks for alert in labelled_alerts(*block)]


def _starts_resolved(above_blocks: str) -> bool:
    title = _STATUS_TITLE.search(above_blocks)
    return says_resolved(above_blocks, title[0] if title else "")


def _name_labels(text: str) -> list[Alert]:
    """Reads `{alertname="DiskFull"}`, a team's own template, or JSON that was cut short."""
    if "alertname" not in text:
        return []
    is_resolved = says_resolved(text)
    alerts: dict[str, Alert] = {}
    for found in _NAME_LABEL.finditer(text):
        quoted, unquoted = found.groups()
        name = quoted or unquoted.rstrip("*. ")
        if name not in alerts:
            is_certain = bool(quoted) or re.fullmatch(r"[\w.:-]+", name) is not None
            alerts[name] = Alert(name, is_certain=is_certain, is_resolved=is_resolved)
        if len(alerts) == _MAX_TITLES:
            break
    return list(alerts.values())


def _status_titles(text: str) -> list[Alert]:
    """Reads Alertmanager's and Grafana's default title, which Slack, PagerDuty, Opsgenie and mail all get."""
    titles: dict[tuple[Title, bool], None] = {}
    for status, count, resolved_too, values in _STATUS_TITLE.findall(text):
        # Slack's fallback text goes on with " | URL".
        values = values.partition(" | ")[0].rstrip("* ")
        grouped, _, others = (" " + values).partition(" (")
        is_of_several = count not in ("", "1") or bool(resolved_too)
        title = Title(_whole_words(grouped), _whole_words(others.removesuffix(")")), is_of_several)
        titles[title, status.upper() == "RESOLVED"] = None
    is_over = len(titles) == 1 and has_resolved_field(text)
    return [Alert(None, is_resolved=is_resolved or is_over, title=title) for title, is_resolved in titles]


def _whole_words(values: str) -> tuple[str, ...]:
    words = [word.strip('*`":,') for word in values.split()]
    if words and words[-1].endswith(("…", "...")):
        words[-1] = _CUT_WORD
    return tuple(word for word in words if word.strip("-"))


def _cloudwatch_names(text: str) -> list[Alert]:
    """Reads a mail's subject, `ALARM: "DiskFull" in EU (Ireland)`, or its first sentence."""
    if '" in ' not in text and "” in " not in text:
        return []
    is_resolved: dict[str, bool] = {}
    for state, name, new_state in _CLOUDWATCH_NAME.findall(text):
        is_resolved[name] = is_resolved.get(name) or "OK" in (state, new_state)
    return [Alert(name, is_resolved=is_over) for name, is_over in is_resolved.items()]


def _datadog_titles(text: str) -> list[Alert]:
    """Reads `[P1] [Triggered on {host:a,env:b}] Name`. Grafana's older `[Alerting] Name` has the same shape."""
    alerts = []
    for state, tags, written in dict.fromkeys(_DATADOG_TITLE.findall(text)):
        labels = {}
        for tag in tags.split(","):
            key, colon, value = tag.strip().partition(":")
            if colon:
                labels[key] = value
        name = written.strip("* ")
        # A title of several words may hold more than the name, as "DiskFull on db-1" does.
        alerts.append(Alert(name, is_certain=" " not in name, is_resolved=state in ("Recovered", "OK"), labels=labels))
    return alerts
