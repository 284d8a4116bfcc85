"""The alerts in a notification that is text: a title, a block of labels, a chat message or a mail."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from runbook_gateway.documents.alerts.rules import link_in

_MAX_TITLES = 100
_MAX_LINKS = 10

_SLACK_LINK = re.compile(r"<(\w++://[^\s<>|]++)(?:\|([^<>]*+))?>")
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]{0,100}+)\]\(([^\s()]++)\)")
_URL = re.compile(r"(?:https?|runbook)://[^\s<>\"|]+")
_RUNBOOK_WORD = re.compile(r"(?i)(?:run|play) ?book")
# `Runbook: URL`, `*Runbook:* URL`, `runbook_url = URL`, `"playbook": "URL"`
_LABELLED_URL = re.compile(rf"""(?i:book(?:[ _]?(?:url|link))?)[\s*_:="'<\]\[(-]{{1,8}}({_URL.pattern})""")
# In JSON that is cut short or malformed, where a link may also be a path.
_QUOTED_LINK = re.compile(r'book(?:_url)?": ?"([^"\\\n]++)"')

# One to a line; or, where the line breaks were lost, one after another.
_PAIR = re.compile(r"[-•] ([\w.]++) = ([^\n]*\S)")
_RUN_ON_PAIR = re.compile(r" (?=[-•] [\w.]++ = )")
_STATUS_TITLE = re.compile(r"\[(FIRING|RESOLVED)(?::\d++)?(?:, ?RESOLVED:\d++)?\]([^\n]{0,1000})", re.IGNORECASE)
_CLOUDWATCH_SUBJECT = re.compile(r"""(ALARM|OK|INSUFFICIENT_DATA): ["“]([^\n]{1,255}?)["”] in """)
_CLOUDWATCH_MAIL = re.compile(r"""Amazon CloudWatch Alarm ["“]([^\n]{1,255}?)["”] in """)
_DATADOG_TITLE = re.compile(
    r"\[(?:Re-)?(Triggered|Recovered|Warn|No [Dd]ata|Renotify|Alerting|OK)"
    r"(?: on \{?([^\]\n]{0,500}?)\}?)?\] ([^\n]{1,500})"
)
_NAME_LABEL = re.compile(r"""alertname\\?["'*]{0,2} ?[=:]\*? ?(?:\\?["'`]([^"'`\\\n]{1,200})|([\w.:-]{1,200}))""")


class Title(NamedTuple):
    """The words of `[FIRING:1] grouped (others)`: labels' values without their names."""

    grouped: tuple[str, ...]
    others: tuple[str, ...]


class Alert(NamedTuple):
    # None where there is only a link, or a title whose words are still to be told apart.
    name: str | None
    labels: Mapping[str, Any]
    links: tuple[str, ...] = ()
    is_resolved: bool = False
    title: Title | None = None
    # Where nothing marks `name` as a name, it may be a sentence.
    may_be_prose: bool = False


def labelled_alerts(labels: Mapping[str, Any], annotations: Mapping[str, Any], is_resolved: bool) -> list[Alert]:
    name = labels.get("alertname")
    if not name or not isinstance(name, str):
        return []
    link = link_in(annotations, labels)
    links = (link,) if link else ()
    # When a query fails, Grafana fires an alert of its own, with the rule's name and annotations in it.
    rule_name = labels.get("rulename")
    if name in ("DatasourceNoData", "DatasourceError") and isinstance(rule_name, str):
        return [Alert(rule_name, labels, links, is_resolved), Alert(name, {}, (), is_resolved)]
    return [Alert(name, labels, links, is_resolved)]


def bare_link(link: str) -> str:
    """Without Slack's `<url|Runbook>` or Markdown's `[Runbook](url)` around it."""
    link = link.strip()
    slack = _SLACK_LINK.fullmatch(link)
    if slack:
        return _unescaped(slack[1])
    markdown = _MARKDOWN_LINK.fullmatch(link)
    return markdown[2] if markdown else link


def _unescaped(text: str) -> str:
    """Slack escapes these three, and nothing else."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def alerts_in_text(text: str) -> list[Alert]:
    """By the first format that finds any. Those that say most come first."""
    text = text.replace("\r", "").replace("\xa0", " ")
    alerts = _label_blocks(text)
    if alerts:
        return alerts
    links = runbook_links(text)
    shown = _unescaped(_SLACK_LINK.sub(lambda link: f"{link[2] or link[1]}\n", text))
    for read in (_name_labels, _status_titles, _cloudwatch_subjects, _datadog_titles):
        alerts = read(shown)[:_MAX_TITLES]
        if len(alerts) == 1:
            return [alerts[0]._replace(links=links)]
        if alerts:
            # Which link is whose cannot be told.
            return alerts
    if _URL.fullmatch(bare_link(text)):
        links = (bare_link(text),)
    return [Alert(None, {}, links)] if links else []


def runbook_links(text: str) -> tuple[str, ...]:
    """The links that say they are a runbook's. Any other may be a dashboard's, and look like one by accident."""
    links = [url for url, words in _SLACK_LINK.findall(text) if _RUNBOOK_WORD.search(words)]
    links += [url for words, url in _MARKDOWN_LINK.findall(text) if _RUNBOOK_WORD.search(words)]
    return _tidied(links + _LABELLED_URL.findall(text) + _QUOTED_LINK.findall(text))


def any_links(text: str) -> tuple[str, ...]:
    return runbook_links(text) or _tidied(_URL.findall(text))


def _tidied(links: list[str]) -> tuple[str, ...]:
    tidied: dict[str, None] = {}
    for link in links:
        link = _unescaped(link).rstrip(".,;:!?'*")
        if "(" not in link:
            link = link.rstrip(").")
        tidied[link] = None
    return tuple(tidied)[:_MAX_LINKS]


def _label_blocks(text: str) -> list[Alert]:
    """Alertmanager's and Grafana's `Labels:` and `Annotations:`, each followed by ` - name = value` lines."""
    before, *blocks = text.split("Labels:")
    has_resolved_part = "Resolved" in text
    is_resolved = _ends_in_resolved_part(before, False)
    alerts = []
    for block in blocks:
        label_lines, _, rest = block.partition("Annotations:")
        annotation_lines, _, after = rest.partition("Source:")
        # Only a link is wanted of the annotations, and they are most of the text.
        annotations = _pairs(annotation_lines) if "book" in annotation_lines else {}
        alerts += labelled_alerts(_pairs(label_lines), annotations, is_resolved)
        if has_resolved_part:
            is_resolved = _ends_in_resolved_part(after or rest, is_resolved)
    return alerts


def _pairs(lines: str) -> dict[str, str]:
    if "\n" not in lines.strip():
        lines = _RUN_ON_PAIR.sub("\n", lines)
    return dict(_PAIR.findall(lines))


def _ends_in_resolved_part(text: str, was_resolved: bool) -> bool:
    resolved = max(text.rfind("Alerts Resolved:"), text.rfind("*Resolved*"))
    firing = max(text.rfind("Alerts Firing:"), text.rfind("*Firing*"))
    if resolved == firing:
        return was_resolved
    return resolved > firing


def _name_labels(text: str) -> list[Alert]:
    """`{alertname="DiskFull"}`, a team's own template, or JSON that was cut short."""
    names: dict[str, None] = {}
    for found in _NAME_LABEL.finditer(text):
        line_start = text[max(0, found.start() - 300) : found.start()].rpartition("\n")[2]
        # Not a longer label's end, nor a part of a link to a silence or a graph.
        if not re.search(r"(?:\w|://\S*)\Z", line_start):
            names[found[1] or found[2]] = None
        if len(names) == _MAX_TITLES:
            break
    return [Alert(name, {}) for name in names]


def _status_titles(text: str) -> list[Alert]:
    """Alertmanager's and Grafana's default title, which Slack, PagerDuty, Opsgenie and mail all get."""
    alerts = []
    for status, values in dict.fromkeys(_STATUS_TITLE.findall(text)):
        # Slack's fallback text goes on with " | URL".
        values = values.partition(" | ")[0].rstrip("* ")
        grouped, _, others = (" " + values).partition(" (")
        title = Title(_whole_words(grouped), _whole_words(others.removesuffix(")")))
        alerts.append(Alert(None, {}, (), status.upper() == "RESOLVED", title))
    return alerts


def _whole_words(values: str) -> tuple[str, ...]:
    """Without a last word that was cut short, which could be the whole name of another alert."""
    words = [word.strip('*`"') for word in values.split()]
    if words and words[-1].endswith(("…", "...")):
        words.pop()
    return tuple(word for word in words if word.strip("-:"))


def _cloudwatch_subjects(text: str) -> list[Alert]:
    states = dict.fromkeys(_CLOUDWATCH_MAIL.findall(text), "ALARM")
    states |= {name: state for state, name in _CLOUDWATCH_SUBJECT.findall(text)}
    return [Alert(name, {}, (), state == "OK") for name, state in states.items()]


def _datadog_titles(text: str) -> list[Alert]:
    """`[P1] [Triggered on {host:a,env:b}] Name`. Grafana's older `[Alerting] Name` has the same shape."""
    alerts = []
    for state, tags, name in dict.fromkeys(_DATADOG_TITLE.findall(text)):
        labels = {}
        for tag in tags.split(","):
            key, colon, value = tag.strip().partition(":")
            if colon:
                labels[key] = value
        alerts.append(Alert(name.strip("* "), labels, (), state in ("Recovered", "OK")))
    return alerts
