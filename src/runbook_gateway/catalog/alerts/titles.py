"""Which words of a title such as `[FIRING:1] DiskFull (prod critical)` are the alert's name.

A title shows labels' values without their names. Alertmanager puts the alert's name first among the labels that it
groups by, or else first in the brackets, and leaves it out for a mixed group. So `postgres` may well stand first.
"""

from typing import NamedTuple

from runbook_gateway.catalog.alerts.router import AlertRouter
from runbook_gateway.documents.alerts.alert import Title
from runbook_gateway.documents.alerts.names import is_camel_case, name_key, parts_of, words_of
from runbook_gateway.ids import fold

_MAX_NAME_WORDS = 20


class TitleName(NamedTuple):
    name: str
    is_certain: bool


def name_in_title(title: Title, router: AlertRouter) -> TitleName | None:
    """Returns None where no words stand out from the values of other labels, as in `postgres (critical)`."""
    in_group = _start_of(title.grouped, router)
    in_brackets = _start_of(title.others, router)
    for name in (in_group, in_brackets):
        if name and (router.declared_spellings(name) or (is_camel_case(name) and router.globs.singles_out(name))):
            return TitleName(name, is_certain=True)
    if in_group:
        return _in_group(in_group, title, router)
    if in_brackets:
        # In `Replica lag (EuWest)`, the name may well be the words in front.
        is_group_of_values = all(word == word.lower() for word in title.grouped)
        may_go_on = not is_camel_case(in_brackets) and " " in in_brackets
        return TitleName(in_brackets, is_group_of_values and not may_go_on and not title.is_of_several)
    if len(title.grouped) == 1 and _may_be_short_name(title.grouped[0], router):
        return TitleName(title.grouped[0], is_certain=not title.is_of_several and not title.others)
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


def _in_group(name: str, title: Title, router: AlertRouter) -> TitleName:
    if name == " ".join(title.grouped):
        return TitleName(name, is_certain=not title.is_of_several)
    if not router.has_name(name) and not router.globs.covering(name):
        # A team's own template may put a cluster or a product in front.
        for word in title.grouped[1:]:
            if is_camel_case(word) and router.has_name(word):
                return TitleName(word, is_certain=False)
    # After DiskFull comes another label's value. After OpenSearch or High CPU, the name may go on.
    files = router.index.files.get(name_key(name), [])
    is_product = any(len(parts_of(naming.spelling)) == 1 for naming in files)
    is_whole = is_camel_case(name) and not is_product
    return TitleName(name, is_whole and not title.is_of_several)


def _start_of(words: tuple[str, ...], router: AlertRouter) -> str | None:
    """Returns the longest known name that the words start with, or else a first word in CamelCase."""
    for count in range(min(len(words), _MAX_NAME_WORDS), 1, -1):
        start = " ".join(words[:count])
        if _is_one_name(start, router):
            return start
    if not words:
        return None
    word = words[0]
    files = router.index.files.get(name_key(word), [])
    is_file = not word.islower() and any(word == spelling or len(parts_of(spelling)) > 1 for spelling, _ in files)
    if is_file or is_camel_case(word) or router.declared_spellings(word):
        return word
    # A glob does not say where a name ends, so it is tried on all the words.
    whole = " ".join(words)
    return whole if not word.islower() and router.globs.singles_out(whole) else None


def _is_one_name(start: str, router: AlertRouter) -> bool:
    """`Disk Full` is DiskFull. But `HighLatency api` is a name and a label, and not HighLatencyApi."""
    first_word = start.partition(" ")[0]
    spellings = router.declared_spellings(start)
    if not first_word.islower():
        key = name_key(start)
        namings = router.index.files.get(key) or router.index.likely_headings.get(key, [])
        spellings += [naming.spelling for naming in namings]
    if first_word.islower() or is_camel_case(first_word):
        return any(words_of(spelling) == words_of(start) for spelling in spellings)
    return bool(spellings)


def _may_be_short_name(word: str, router: AlertRouter) -> bool:
    """Heartbeat and HighCPU may be names, but not a service's name, nor PROD."""
    is_capitalised = word.isalnum() and word[0].isupper() and not word.isupper()
    return is_capitalised and fold(word) not in router.catalog.services
