"""Looking up each alert of a notification, once."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from runbook_gateway.catalog.alerts.identifying import alerts_of
from runbook_gateway.catalog.alerts.router import AlertRouter, Match
from runbook_gateway.documents.alerts.alert import DOUBTFUL, Alert
from runbook_gateway.documents.alerts.notification_links import all_links, bare_link
from runbook_gateway.documents.alerts.notifications import Notification
from runbook_gateway.documents.alerts.rules import AlertRule

MAX_LOOKUPS = 100
_MAX_LINK_CHARS = 4000


class Lookup(NamedTuple):
    alert: Alert
    rules: list[AlertRule]
    # Served or not.
    matches: list[Match]

    @property
    def served(self) -> list[Match]:
        return [match for match in self.matches if match.entry.is_served]

    @property
    def is_by_link(self) -> bool:
        return bool(self.matches) and self.matches[0].matched_by == "runbook_url"

    @property
    def is_certain(self) -> bool:
        """An alert's own link is certain, however its name was found."""
        return self.alert.is_certain or (self.is_by_link and self.alert.found_by != "link")


class Lookups(NamedTuple):
    # Firing alerts first.
    done: list[Lookup]
    # How many alerts were past the limit, or had no usable name.
    left_out: int


def look_up(text: str, link: str | None, labels: Mapping[str, str], router: AlertRouter) -> Lookups:
    """`text` is a name or a notification. `link` and `labels` are the caller's own."""
    notification = Notification(text)
    alerts = alerts_of(notification, router)
    usable = [alert for alert in alerts if alert.name or alert.links]
    nameless = len(alerts) - len(usable)
    if link:
        usable = _with_link(usable, link)
    distinct = _distinct(usable, labels, router)
    done = [_lookup(alert, router) for alert in distinct[:MAX_LOOKUPS]]
    if not any(lookup.matches and lookup.is_certain for lookup in done):
        done = _with_other_links(done, notification, router)
    # A link that leads nowhere is no alert, where there is one to speak of.
    done = [lookup for lookup in done if lookup.alert.name or lookup.matches] or done
    return Lookups(done, nameless + len(distinct[MAX_LOOKUPS:]))


def only_match(lookups: list[Lookup]) -> Match | None:
    """Returns the one place that the alerts lead to, if there is one."""
    # While any alert fires, a resolved one has no say.
    deciding = [lookup for lookup in lookups if not lookup.alert.is_resolved] or lookups
    best = max(map(_weight, deciding), default=0)
    deciding = [lookup for lookup in deciding if _weight(lookup) == best]
    places = {}
    for lookup in deciding:
        for match in lookup.served:
            places[match.entry, match.section] = match
    return next(iter(places.values())) if len(places) == 1 else None


def _weight(lookup: Lookup) -> int:
    """An alert's name outweighs a link that was only in the text, which outweighs what could be a job's name."""
    if lookup.alert.found_by in DOUBTFUL:
        return 0
    return 1 if lookup.alert.found_by == "link" and not lookup.is_certain else 2


def _lookup(alert: Alert, router: AlertRouter) -> Lookup:
    # A guess is never looked up by name, or "Triggered: postgres" would open postgres.md.
    name = alert.name if alert.name and alert.found_by != "guess" else ""
    rules = router.rules(name, alert.labels)
    return Lookup(alert, rules, router.route(name, rules, alert.labels, alert.links))


def _with_link(alerts: list[Alert], link: str) -> list[Alert]:
    if len({alert.name for alert in alerts}) == 1:
        return [alert._replace(links=(link,)) for alert in alerts]
    # It cannot be the link of every alert in a mixed group.
    return [*alerts, Alert(None, "link", links=(link,))]


def _with_other_links(lookups: list[Lookup], notification: Notification, router: AlertRouter) -> list[Lookup]:
    """Adds the runbooks that the text links to without saying so."""
    named = {match.entry for lookup in lookups for match in lookup.matches}
    name = lookups[0].alert.name if len(lookups) == 1 and not named else None
    by_link: dict[Match, Lookup] = {}
    for link in all_links(notification.text):
        if len(link) > _MAX_LINK_CHARS or _may_be_accident(link, router):
            continue
        for match in router.route("", [], {}, [link]):
            if match.entry not in named and len(by_link) < MAX_LOOKUPS:
                by_link[match] = Lookup(Alert(None, "link", is_certain=False, links=(link,)), [], [match])
    if not by_link or name is None:
        return [*lookups, *by_link.values()]
    # The one alert of the notification has no other runbook, so these are taken for its own.
    [(alert, rules, _)] = lookups
    name = None if alert.found_by == "guess" else name
    return [Lookup(alert._replace(name=name, found_by="link", is_certain=False), rules, list(by_link))]


def _may_be_accident(link: str, router: AlertRouter) -> bool:
    """Any site may have a page such as /graph or /alerting, so that needs a `site_url` to be taken for ours."""
    try:
        url = urlsplit(link)
    except ValueError:
        return True
    if url.scheme == "runbook" or not url.path.strip("/").isalpha():
        return False
    return not any(url.netloc in (source.settings.site_url or "") for source in router.catalog.sources)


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
