"""Finding the names that we know in a text whose format we do not know.

The text is split into words once, and each run of words is looked up in a table. So the time depends on the text's
length, and not on how many names there are.
"""

import re
import string
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate, compress, count
from typing import TYPE_CHECKING, NamedTuple

from runbook_gateway.documents.alerts.alert import FoundBy
from runbook_gateway.documents.alerts.names import is_camel_case, name_key, parts_of, words_of
from runbook_gateway.documents.alerts.places import Place, labelled_values, place_of
from runbook_gateway.text import CJK

if TYPE_CHECKING:
    from runbook_gateway.catalog.alerts.router import AlertRouter

_PUNCTUATION = (string.punctuation + string.whitespace).encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_OTHER_SYMBOL = re.compile(r"[^\x00-\x7f\w]")
_ORNAMENTS = re.compile(r"\A[\W_]+|[\W_]+\Z")
# Chinese and Japanese put no space around a Latin name.
_CJK_RUN = re.compile(f"[{CJK}][{CJK}]*")
_JOINED_WORDS = re.compile(r"\b[^\W_]\w*?(?:[A-Z]|[_-]\w)[\w-]*+")
# A word that this many pages use, such as GitHub or on-call, is a part of the team's language.
_PAGES_WITH_COMMON_WORD = 5
_WORDS_REMEMBERED = 1024


class Find(NamedTuple):
    # As the text spells it.
    name: str
    found_by: FoundBy
    place: Place


class _Run(NamedTuple):
    """Where the text has the letters of a known name."""

    start: int
    end: int
    letters: str


class KnownNames:
    def __init__(self, router: "AlertRouter") -> None:
        self._router = router
        self._is_common = lru_cache(_WORDS_REMEMBERED)(self._is_on_many_pages)

    def in_text(self, text: str) -> list[Find]:
        """Lists the known names in the order of the text. The longest wins over any inside it."""
        text = _with_spaces_around_latin(text)
        finds = []
        for outer, inner_runs in _nested(self._runs(text)):
            find = self._longest(text, [outer, *inner_runs])
            if find:
                finds.append(find)
        if self._router.globs:
            finds = self._with_globs(text, finds)
        return finds

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        """Every name that may be known, by its letters. Whether it is, the router tells for the few that are found."""
        index = self._router.index
        spellings = set(self._router.rule_names)
        for names in (index.listed, index.files):
            spellings.update(
                naming.spelling for namings in names.values() for naming in namings if "*" not in naming.spelling
            )
        for namings in index.likely_headings.values():
            headings = {naming.spelling for naming in namings}
            spellings.update(each for each in headings if " " not in each and not _is_plain_word(each))
        by_letters: dict[str, set[str]] = {}
        for spelling in spellings:
            by_letters.setdefault("".join(parts_of(spelling)), set()).add(spelling)
        return by_letters

    @cached_property
    def _beginnings(self) -> set[str]:
        """For KubeAPIDown: kube, kubeapi and kubeapidown."""
        beginnings: set[str] = set()
        for spellings in self._spellings.values():
            for spelling in spellings:
                beginnings.update(accumulate(parts_of(_with_spaces_around_latin(spelling))))
        return beginnings

    def _runs(self, text: str) -> Iterator[_Run]:
        spaced = _with_spaces_for_marks(text)
        words = spaced.casefold().split(" ")
        # Folding can change a word's length, as that of ß.
        written = words if spaced.isascii() else spaced.split(" ")
        beginnings = self._beginnings
        spellings = self._spellings
        counted_words = start = 0
        for first in compress(count(), map(beginnings.__contains__, words)):
            last = first
            letters = words[first]
            while letters in beginnings:
                if letters in spellings and words[last]:
                    start += len("".join(written[counted_words:first])) + first - counted_words
                    counted_words = first
                    yield _Run(start, start + len(" ".join(written[first : last + 1])), letters)
                last += 1
                if last == len(words):
                    break
                letters += words[last]

    def _longest(self, text: str, runs: list[_Run]) -> Find | None:
        """`runs` has the longest first, and then those inside it."""
        for run in runs:
            place = place_of(text, run.start, run.end)
            name = self._whole_name(text[run.start : run.end], run.letters, place)
            found_by = name and self._evidence(name, place)
            if not name or not found_by:
                continue
            # In "High CPU usage on workers fired", a rule's High CPU is only a part of a file's name.
            outer = runs[0]
            if run is not outer:
                outer_place = place_of(text, outer.start, outer.end)
                outer_name = self._whole_name(text[outer.start : outer.end], outer.letters, outer_place)
                if outer_name and name_key(outer_name) in self._router.index.files:
                    return Find(outer_name, found_by, outer_place)
            return Find(name, found_by, place)
        return None

    def _whole_name(self, written: str, letters: str, place: Place) -> str | None:
        """Returns the name that these words spell, unless they are only a part of a longer word."""
        if place.joined_by == "_" or (place.joined_by == "-" and not is_camel_case(written)) or place.is_cut_short:
            return None
        pieces = re.findall(r"[\w-]+", written)
        is_name_and_more = len(pieces) > 1 and any(is_camel_case(piece) or "_" in piece for piece in pieces)
        for spelling in sorted(self._spellings[letters]):
            # `HighLatency api` is a name and a label, and not HighLatencyApi.
            if is_name_and_more and len(words_of(spelling)) < len(words_of(written)):
                continue
            if name_key(spelling) == name_key(written):
                return written
            # Words are found without the marks around them, such as the last bracket of `Latency (ms)`.
            if name_key(_ORNAMENTS.sub("", spelling)) == name_key(written):
                return spelling
        return None

    def _evidence(self, name: str, place: Place) -> FoundBy | None:
        declared = self._router.declared_spellings(name)
        if declared:
            return _as_declared(name, declared, place)
        return self._as_file(name, place) or self._as_heading(name, place)

    def _as_file(self, name: str, place: Place) -> FoundBy | None:
        index = self._router.index
        files = index.files.get(name_key(name), [])
        spellings = [spelling for spelling, entry in files if place.is_title or entry not in index.overviews]
        if not any(_has_several_words(spelling, name, place) for spelling in spellings):
            return None
        if name.isalnum() and not name.islower():
            return "camel_case"
        if place.is_title:
            return "label"
        if place.is_labelled:
            return "word"
        if place.is_in_path or not re.fullmatch(r"[\w-]+", name):
            return None
        if "_" in name:
            return "word"
        # People write a page's name with hyphens when they speak of the page, and on-call or read-only anywhere.
        if not place.is_in_notification:
            return None
        if len(parts_of(name)) > 2:
            return "word"
        return None if self._is_common(name) else "prose"

    def _as_heading(self, name: str, place: Place) -> FoundBy | None:
        headings = self._router.index.likely_headings.get(name_key(name), [])
        if not _is_spelt_as_one(name, place) or not any(_is_spelt_as_one(each.spelling, place) for each in headings):
            return None
        if not place.is_title and len(parts_of(name)) == 2 and self._is_common(name):
            return None
        if not self._router.by_heading(name):
            return None
        if not name.islower():
            return "camel_case"
        return "label" if place.is_title else "word"

    def _is_on_many_pages(self, word: str) -> bool:
        pages = 0
        for entry in self._router.catalog.served:
            pages += word in entry.document.body
            if pages > _PAGES_WITH_COMMON_WORD:
                return True
        return False

    def _with_globs(self, text: str, finds: list[Find]) -> list[Find]:
        """A glob does not say where a name ends, so it is tried on single words, and then on whole titles."""
        singles_out = cache(self._router.globs.singles_out)
        words = [found.span() for found in _JOINED_WORDS.finditer(text) if singles_out(found[0])]
        titles = [(place.start, place.end) for place in labelled_values(text) if place.is_title]
        # An exact name wins over a glob, so a glob gets only what no other name has taken.
        taken = {offset for find in finds for offset in range(find.place.start, find.place.end)}
        for start, end in words + titles:
            name = text[start:end]
            if _is_plain_word(name) or not taken.isdisjoint(range(start, end)) or not singles_out(name):
                continue
            place = place_of(text, start, end)
            if not place.is_cut_short:
                taken.update(range(start, end))
                finds.append(Find(name, "declared" if is_camel_case(name) or place.is_title else "word", place))
        return sorted(finds, key=lambda find: find.place.start)


def _with_spaces_around_latin(text: str) -> str:
    return text if text.isascii() else _CJK_RUN.sub(r" \g<0> ", text)


def _with_spaces_for_marks(text: str) -> str:
    """Each mark becomes one space, so that every word keeps its place."""
    # Translating bytes takes a small part of the time that a pattern would.
    spaced = text.encode(errors="replace").translate(_TO_SPACES).decode()
    return spaced if spaced.isascii() else _OTHER_SYMBOL.sub(" ", spaced)


def _nested(runs: Iterator[_Run]) -> list[tuple[_Run, list[_Run]]]:
    """Pairs each run that lies in no other with those inside it, longest first."""
    groups: list[tuple[_Run, list[_Run]]] = []
    for run in sorted(runs, key=lambda run: (run.start, -run.end)):
        if groups and run.end <= groups[-1][0].end:
            groups[-1][1].append(run)
        else:
            groups.append((run, []))
    for _, inner_runs in groups:
        inner_runs.sort(key=lambda run: run.start - run.end)
    return groups


def _as_declared(name: str, declared: list[str], place: Place) -> FoundBy | None:
    if _is_plain_word(name):
        is_name = any(_is_known_without_breaks(name, spelling, place) for spelling in declared)
        # Only a title tells Watchdog the alert from Watchdog the word.
        is_title = place.is_title and name in declared and not name.islower()
        return "declared" if is_name or is_title else None
    has_same_words = any(words_of(name) == words_of(spelling) for spelling in declared)
    if has_same_words or place.is_labelled or name.replace("_", "").isalnum():
        return "declared"
    # DiskFull is not in "Check the disk. Full backups are kept."
    return "prose" if re.fullmatch(r"[\w -]+", name) else None


def _has_several_words(file_name: str, written: str, place: Place) -> bool:
    """Whether the file's name, or the way that the text writes it, shows more than one plain word."""
    if len(parts_of(file_name)) > 1:
        return not _is_plain_word(written) or _is_known_without_breaks(written, file_name, place)
    if is_camel_case(written):
        # The file diskfull.md is for DiskFull, but pagerduty.md is not for every text that names PagerDuty.
        return place.is_title or len(parts_of(written)) > 2
    return written == file_name and _is_numbered_word(written)


def _is_plain_word(name: str) -> bool:
    return name.isalpha() and len(parts_of(name)) == 1


def _is_known_without_breaks(word: str, spelling: str, place: Place) -> bool:
    """`DISKFULL` and `kubenodenotready` can only be names, but `timeout` need not be TimeOut."""
    words = len(parts_of(spelling))
    return words > 2 or (words == 2 and (word.isupper() or place.is_title))


def _is_numbered_word(name: str) -> bool:
    """Error500 and Http5xx have two words, though no capital shows it. S3 and k8s do not."""
    return re.fullmatch(r"[A-Z][A-Za-z]{2,}\d\w*", name) is not None


def _is_spelt_as_one(name: str, place: Place) -> bool:
    if not re.fullmatch(r"\w+", name):
        return False
    # HighCPU is spelt as PostgreSQL is, so it takes a title to make it a name.
    return is_camel_case(name) or "_" in name or len(parts_of(name)) > (1 if place.is_title else 2)
