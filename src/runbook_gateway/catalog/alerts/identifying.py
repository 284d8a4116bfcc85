"""Which alerts a notification is about: by its format where that tells, and otherwise by the names that we know."""

import re

from runbook_gateway.catalog.alerts.known_names import Find
from runbook_gateway.catalog.alerts.router import AlertRouter
from runbook_gateway.catalog.alerts.titles import labels_in_title, name_in_title
from runbook_gateway.documents.alerts.alert import DOUBTFUL, Alert, Title
from runbook_gateway.documents.alerts.names import is_camel_case, name_in, name_key
from runbook_gateway.documents.alerts.notification_links import runbook_links
from runbook_gateway.documents.alerts.notifications import Notification
from runbook_gateway.documents.alerts.spots import title_in
from runbook_gateway.documents.alerts.states import has_resolved_field, has_resolved_title, says_resolved

_MAX_NAME_CHARS = 500
_NO_TITLE = "(untitled)"
_ONE_WORD = re.compile(r"\w[\w.:/-]*", re.ASCII)


def alerts_of(notification: Notification, router: AlertRouter) -> list[Alert]:
    """An alert has no name only where a title does not show it. The list is empty if the text says nothing."""
    bare_name = _bare_name(notification, router)
    if bare_name:
        return [Alert(bare_name, "whole_text")]
    stated = [_with_name(alert, router) for alert in notification.alerts]
    if stated and all(_is_settled(alert, router) for alert in stated):
        return _doubting_titles(stated, notification, router)
    incident = None if stated else notification.incident
    if incident and incident.name and router.has_name(incident.name):
        return [incident]

    finds = _without_descriptions(router.known_names.in_text(notification.words), notification.words)
    if not stated:
        stated = _guessed(notification, finds, router)
    return _combined(stated, finds, notification, router)


def _one_line(notification: Notification) -> str | None:
    text = notification.written
    is_one_line = "\n" not in text and len(text) <= _MAX_NAME_CHARS and not notification.is_json
    return text if is_one_line else None


def _bare_name(notification: Notification, router: AlertRouter) -> str | None:
    """Returns the whole text, if that is a name which we know."""
    text = _one_line(notification)
    if not text or router.knows(text):
        return text
    if notification.alerts:
        return None
    name = name_in(text)
    is_known = router.has_name(name) or (_ONE_WORD.fullmatch(name) and router.globs.covering(name))
    return name if is_known else None


def _with_name(alert: Alert, router: AlertRouter) -> Alert:
    if alert.title:
        found = name_in_title(alert.title, router)
        if found is None:
            return alert._replace(is_certain=False)
        return alert._replace(
            name=found.name,
            found_by="camel_case" if is_camel_case(found.name) and not found.is_certain else "format",
            is_certain=found.is_certain,
            labels=labels_in_title(alert.title, found.name, router),
        )
    if alert.name and len(alert.name) > _MAX_NAME_CHARS:
        return alert._replace(name=None)
    if alert.name and not alert.is_certain and router.has_name(alert.name):
        return alert._replace(is_certain=True)
    return alert


def _is_settled(alert: Alert, router: AlertRouter) -> bool:
    """The text around a settled name is not searched, since it may well speak of other alerts."""
    return alert.is_certain or (alert.found_by == "camel_case" and _is_known(alert, router))


def _is_known(alert: Alert, router: AlertRouter) -> bool:
    return bool(alert.name and (router.has_name(alert.name) or router.globs.covering(alert.name)))


def _doubting_titles(alerts: list[Alert], notification: Notification, router: AlertRouter) -> list[Alert]:
    """A team's own title may look like the default one, and have the alert's name elsewhere in the text."""
    if not all(alert.title and not _is_known(alert, router) for alert in alerts):
        return alerts
    finds = router.known_names.in_text(notification.words)
    others = tuple(dict.fromkeys(find.name for find in finds if not _is_doubtful(find)))
    return [alert._replace(is_certain=False, names_nearby=others) for alert in alerts] if others else alerts


def _without_descriptions(finds: list[Find], text: str) -> list[Find]:
    """In "FanStopped: node down since 03:10", the words that spell NodeDown only describe the alert before them."""
    if not any(find.found_by == "prose" for find in finds):
        return finds
    first_name = next((word.start() for word in re.finditer(r"\w+", text) if is_camel_case(word[0])), len(text))
    return [find for find in finds if find.found_by != "prose" or " " not in find.name or find.spot.start < first_name]


def _guessed(notification: Notification, finds: list[Find], router: AlertRouter) -> list[Alert]:
    """Takes the text's title for the alert, unless a name that we know says more."""
    text = _one_line(notification)
    name = name_in(text) if text else ""
    if not finds and "://" not in name and (_ONE_WORD.fullmatch(name) or router.globs.singles_out(name)):
        return [Alert(name, "whole_text")]
    if not all(map(_is_doubtful, finds)):
        return []
    title = title_in(notification.words, notification.is_json)
    if title is None:
        has_other_words = not finds and notification.words.strip()
        description = {"description": notification.words}
        return [Alert(_NO_TITLE, "guess", is_certain=False, annotations=description)] if has_other_words else []
    name = notification.words[title.start : title.end][:_MAX_NAME_CHARS]
    # In "Triggered: FanStopped" above "job: node_exporter", the first is the alert, though only the second is known.
    is_better = is_camel_case(name) and all(find.spot.start > title.end for find in finds)
    if finds and not is_better:
        return []
    is_resolved = says_resolved(notification.words, title.before + name + title.after)
    description = {"description": notification.words[title.end :].strip()}
    return [Alert(name, "guess", is_certain=False, is_resolved=is_resolved, annotations=description)]


def _is_doubtful(find: Find) -> bool:
    return find.found_by in DOUBTFUL


def _combined(stated: list[Alert], finds: list[Find], notification: Notification, router: AlertRouter) -> list[Alert]:
    """Joins what the format or the title says with the names that were found in the text."""
    kept = []
    for alert in stated:
        if _is_settled(alert, router) or _is_known_by_title(alert, router):
            kept.append(alert)
        elif not _is_explained(alert, finds):
            kept.append(alert if alert.name else _named_after_title(alert))

    nearby = tuple(dict.fromkeys(find.name for find in finds))
    # Beside a better name, what could be a job or a part of a sentence most likely is one.
    if kept:
        finds = [find for find in finds if not _is_doubtful(find)]
    elif any(find.found_by != "prose" for find in finds):
        finds = [find for find in finds if find.found_by != "prose"]
    taken = {name_key(alert.name or "") for alert in kept}
    found = _as_alerts([find for find in finds if name_key(find.name) not in taken], stated, notification, router)
    alerts = [alert._replace(names_nearby=nearby) for alert in kept] + found
    return _with_links(alerts, runbook_links(notification.text))


def _is_known_by_title(alert: Alert, router: AlertRouter) -> bool:
    return alert.title is not None and _is_known(alert, router)


def _is_explained(alert: Alert, finds: list[Find]) -> bool:
    """Whether the names that were found stand for this alert, as DiskFull does for `DiskFull on db-1`."""
    if alert.name or alert.title is None:
        return any(find.name in (alert.name or "") for find in finds)
    title = " ".join(alert.title.grouped + alert.title.others)
    if not alert.title.is_of_several and title[:1].isupper():
        # `Postgres replication lag` is a name that we do not know, and no job's name below it can stand for that.
        return any(find.name in title or not _is_doubtful(find) for find in finds)
    return bool(finds)


def _named_after_title(alert: Alert) -> Alert:
    return alert._replace(name=_words_of_title(alert.title) or None, found_by="guess") if alert.title else alert


def _words_of_title(title: Title) -> str:
    grouped = " ".join(title.grouped)
    # A lone word such as `postgres` would pass for a name in the usage log.
    if not title.others or (grouped and not grouped.isalpha()):
        return grouped
    return f"{grouped} ({' '.join(title.others)})".strip()


def _as_alerts(finds: list[Find], stated: list[Alert], notification: Notification, router: AlertRouter) -> list[Alert]:
    only_stated = stated[0] if len(stated) == 1 else Alert(None)
    are_all_resolved = only_stated.is_resolved or has_resolved_field(notification.words)
    alerts: dict[str, Alert] = {}
    # Of several mentions of one name, the most telling counts.
    for find in sorted(finds, key=_is_doubtful):
        key = name_key(find.name)
        if key in alerts:
            continue
        title = only_stated.title
        labels = labels_in_title(title, find.name, router) if title else only_stated.labels
        line = find.spot.before + find.name + find.spot.after
        is_resolved = are_all_resolved or has_resolved_title(notification.words, line)
        alerts[key] = Alert(find.name, find.found_by, is_certain=False, is_resolved=is_resolved, labels=labels)
    return list(alerts.values())


def _with_links(alerts: list[Alert], links: tuple[str, ...]) -> list[Alert]:
    """A link that says it is a runbook's belongs to the alert, if there is only one."""
    if not links or any(alert.links for alert in alerts):
        return alerts
    if len(alerts) == 1:
        return [alerts[0]._replace(links=links)]
    return [*alerts, Alert(None, "link", links=links)]
