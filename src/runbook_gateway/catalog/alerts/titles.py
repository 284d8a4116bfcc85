"""Which words of a title such as `[FIRING:1] DiskFull (prod critical)` are the alert's name.

A title shows labels' values without their names. Alertmanager puts the alert's name first among the labels that it
groups by, or else first in the brackets, and leaves it out for a mixed group. So `postgres` may well stand first.
"""

import re

from runbook_gateway.catalog.alerts.router import AlertRouter
from runbook_gateway.documents.alerts.names import name_key, words_of
from runbook_gateway.documents.alerts.notification_text import Title
from runbook_gateway.ids import fold

_MAX_NAME_WORDS = 12
# DiskFull, etcdNoLeader, CPUHigh, disk_full; but not PostgreSQL, nor kube-system.
_SPELT_LIKE_ALERT = re.compile(r"\w+?(?:[A-Z][a-z]|_[A-Za-z])\w*")
_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]*")


def name_in_title(title: Title, router: AlertRouter) -> str | None:
    """By the best evidence first: that a rule or an `alerts` key names it, then how it is spelt."""
    places = [words for words in (title.grouped, title.others) if words]
    for words in places:
        name = _declared_start(words, router)
        if name:
            return name
    spelt = [name for words in places if (name := _start_spelt_like_alert(words, router))]
    if spelt:
        # A job called node_exporter may stand before DiskFull.
        return min(spelt, key=str.islower)
    for words in places:
        if _may_be_short_name(words, words is title.grouped, router):
            return words[0]
    # A team's own template may put a cluster or a severity in front.
    for word in title.grouped:
        if _is_declared(word, router) or _SPELT_LIKE_ALERT.fullmatch(word):
            return word
    return None


def labels_in_title(title: Title, name: str, router: AlertRouter) -> dict[str, str]:
    """Those labels of the alert's rules whose values the title shows, which can tell the rules apart."""
    shown = {*title.grouped, *title.others}
    values: dict[str, set[str]] = {}
    for rule in router.rules(name, {}):
        for label, value in rule.labels.items():
            if value in shown:
                values.setdefault(label, set()).add(value)
    return {label: found.pop() for label, found in values.items() if len(found) == 1}


def _declared_spellings(name: str, router: AlertRouter) -> list[str]:
    spellings = [naming.spelling for naming in router.index.listed.get(name_key(name), [])]
    return spellings + [rule.name for rule in router.rules(name, {})]


def _is_declared(name: str, router: AlertRouter) -> bool:
    return bool(_declared_spellings(name, router))


def _longer_starts(words: tuple[str, ...]) -> list[str]:
    """The first two words or more, longest first: Grafana's names have spaces, and the folder follows them."""
    return [" ".join(words[:count]) for count in range(min(len(words), _MAX_NAME_WORDS), 1, -1)]


def _is_one_name(start: str, spellings: list[str]) -> bool:
    """`Disk Full` is DiskFull. But `HighLatency api` is a name and a label, and not HighLatencyApi."""
    first_word = start.partition(" ")[0]
    if first_word.islower() or _SPELT_LIKE_ALERT.fullmatch(first_word):
        return any(words_of(spelling) == words_of(start) for spelling in spellings)
    return bool(spellings)


def _declared_start(words: tuple[str, ...], router: AlertRouter) -> str | None:
    for start in _longer_starts(words):
        if _is_one_name(start, _declared_spellings(start, router)):
            return start
    return words[0] if _is_declared(words[0], router) else None


def _start_spelt_like_alert(words: tuple[str, ...], router: AlertRouter) -> str | None:
    first_word = words[0]
    is_like_alert = _SPELT_LIKE_ALERT.fullmatch(first_word) is not None
    if is_like_alert and name_key(first_word) in router.index.files and not _CAPITALISED_WORD.fullmatch(_second(words)):
        return first_word
    if not first_word.islower():
        for start in _longer_starts(words):
            key = name_key(start)
            namings = router.index.files.get(key) or router.index.likely_headings.get(key, [])
            if _is_one_name(start, [naming.spelling for naming in namings]):
                return start
    return first_word if is_like_alert else None


def _second(words: tuple[str, ...]) -> str:
    return words[1] if len(words) > 1 else ""


def _may_be_short_name(words: tuple[str, ...], is_grouped: bool, router: AlertRouter) -> bool:
    """Watchdog or HighCPU, but not the first word of `Postgres replication lag`."""
    word = words[0]
    if word.islower() or not word.isalnum() or not word[0].isalpha():
        return False
    if any(naming.spelling == word for naming in router.index.files.get(name_key(word), [])):
        return True
    if fold(word) in router.catalog.services or word.isupper():
        return False
    return (is_grouped and len(words) == 1) or not _CAPITALISED_WORD.fullmatch(word)
