"""Whether a known name that stands in a text means an alert there, and how strong the sign of that is."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from runbook_gateway.documents.alerts.alert import FoundBy
from runbook_gateway.documents.alerts.names import is_camel_case, is_plain_word, name_key, parts_of, words_of
from runbook_gateway.documents.alerts.spots import Spot

if TYPE_CHECKING:
    from runbook_gateway.catalog.alerts.router import AlertRouter

# A word that this many pages use, such as GitHub or on-call, is a part of the team's language.
_PAGES_WITH_COMMON_WORD = 5
_WORDS_REMEMBERED = 1024


class Evidence:
    def __init__(self, router: "AlertRouter") -> None:
        self._router = router
        self._is_common = lru_cache(_WORDS_REMEMBERED)(self._is_on_many_pages)

    def of(self, name: str, spot: Spot) -> FoundBy | None:
        """Returns None where the words are more likely something else."""
        declared = self._router.declared_spellings(name)
        if declared:
            return _as_declared(name, declared, spot)
        return self._as_file(name, spot) or self._as_heading(name, spot)

    def _as_file(self, name: str, spot: Spot) -> FoundBy | None:
        index = self._router.index
        files = index.files.get(name_key(name), [])
        spellings = [spelling for spelling, entry in files if spot.is_title or entry not in index.overviews]
        if not any(_has_several_words(spelling, name, spot) for spelling in spellings):
            return None
        if name.isalnum() and not name.islower():
            return "camel_case"
        if spot.is_title:
            return "label"
        if spot.is_labelled:
            return "word"
        if spot.is_in_path or not re.fullmatch(r"[\w-]+", name):
            return None
        if "_" in name:
            return "word"
        # People write a page's name with hyphens when they speak of the page, and on-call or read-only anywhere.
        if not spot.is_in_notification:
            return None
        if len(parts_of(name)) > 2:
            return "word"
        return None if self._is_common(name) else "prose"

    def _as_heading(self, name: str, spot: Spot) -> FoundBy | None:
        headings = self._router.index.likely_headings.get(name_key(name), [])
        if not _is_spelt_as_one(name, spot) or not any(_is_spelt_as_one(each.spelling, spot) for each in headings):
            return None
        # A product's name, such as GitHub, is spelt as an alert's is.
        if not spot.is_title and len(parts_of(name)) == 2 and self._is_common(name):
            return None
        if not self._router.by_heading(name):
            return None
        if not name.islower():
            return "camel_case"
        return "label" if spot.is_title else "word"

    def _is_on_many_pages(self, word: str) -> bool:
        pages = 0
        for entry in self._router.catalog.served:
            pages += word in entry.document.body
            if pages > _PAGES_WITH_COMMON_WORD:
                return True
        return False


def _as_declared(name: str, declared: list[str], spot: Spot) -> FoundBy | None:
    if is_plain_word(name):
        is_name = any(_is_known_without_breaks(name, spelling, spot) for spelling in declared)
        # Only a title tells Watchdog the alert from Watchdog the word.
        is_title = spot.is_title and name in declared and not name.islower()
        return "declared" if is_name or is_title else None
    has_same_words = any(words_of(name) == words_of(spelling) for spelling in declared)
    if has_same_words or spot.is_labelled or name.replace("_", "").isalnum():
        return "declared"
    # DiskFull is not in "Check the disk. Full backups are kept."
    return "prose" if re.fullmatch(r"[\w -]+", name) else None


def _has_several_words(file_name: str, written: str, spot: Spot) -> bool:
    """Whether the file's name, or the way that the text writes it, shows more than one plain word."""
    if len(parts_of(file_name)) > 1:
        return not is_plain_word(written) or _is_known_without_breaks(written, file_name, spot)
    if is_camel_case(written):
        # The file diskfull.md is for DiskFull, but pagerduty.md is not for every text that names PagerDuty.
        return spot.is_title or len(parts_of(written)) > 2
    return written == file_name and _is_numbered_word(written)


def _is_known_without_breaks(word: str, spelling: str, spot: Spot) -> bool:
    """`DISKFULL` and `kubenodenotready` can only be names, but `timeout` need not be TimeOut."""
    words = len(parts_of(spelling))
    return words > 2 or (words == 2 and (word.isupper() or spot.is_title))


def _is_numbered_word(name: str) -> bool:
    """Error500 and Http5xx have two words, though no capital shows it. S3 and k8s do not."""
    return re.fullmatch(r"[A-Z][A-Za-z]{2,}\d\w*", name) is not None


def _is_spelt_as_one(name: str, spot: Spot) -> bool:
    if not re.fullmatch(r"\w+", name):
        return False
    # HighCPU is spelt as PostgreSQL is, so it takes a title to make it a name.
    return is_camel_case(name) or "_" in name or len(parts_of(name)) > (1 if spot.is_title else 2)
