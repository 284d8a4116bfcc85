"""Finding the names that we know in a text whose format we do not know.

The text is split into words once, and each run of words is looked up in a table. So the time depends on the text's
length, and not on how many names there are.
"""

import re
import string
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from runbook_gateway.catalog.alerts.evidence import Evidence
from runbook_gateway.documents.alerts.alert import FoundBy
from runbook_gateway.documents.alerts.names import is_camel_case, is_plain_word, name_key, parts_of, words_of
from runbook_gateway.documents.alerts.spots import Spot, labelled_values, spot_of
from runbook_gateway.text import CJK

if TYPE_CHECKING:
    from runbook_gateway.catalog.alerts.router import AlertRouter
    from runbook_gateway.catalog.alerts.word_sieve import WordSieve

_SIEVED_OVER_CHARS = 2000
_WORD = re.compile("[^ ]+")
_PUNCTUATION = (string.punctuation + string.whitespace).encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_OTHER_SYMBOL = re.compile(r"[^\x00-\x7f\w]")
_ORNAMENTS = re.compile(r"\A[\W_]+|[\W_]+\Z")
# Chinese and Japanese put no space around a Latin name. This is slow to compile, so that waits until it is needed.
_CJK_RUN = f"[{CJK}][{CJK}]*"
_JOINED_WORDS = re.compile(r"\b[^\W_]\w*?(?:[A-Z]|[_-]\w)[\w-]*+")


class Find(NamedTuple):
    # As the text spells it.
    name: str
    found_by: FoundBy
    spot: Spot


class _Run(NamedTuple):
    """Where the text has the letters of a known name."""

    start: int
    end: int
    letters: str


class KnownNames:
    def __init__(self, router: "AlertRouter") -> None:
        self._router = router
        self._evidence = Evidence(router)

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
        for namings in (*index.listed.values(), *index.files.values()):
            spellings.update(naming.spelling for naming in namings if "*" not in naming.spelling)
        for namings in index.likely_headings.values():
            headings = {naming.spelling for naming in namings}
            spellings.update(each for each in headings if " " not in each and not is_plain_word(each))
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

    @cached_property
    def _sieve(self) -> "WordSieve":
        from runbook_gateway.catalog.alerts.word_sieve import WordSieve

        return WordSieve(self._spellings, self._beginnings)

    def _starts(self, spaced: str) -> list[int]:
        # A server has NumPy loaded for search. For a single lookup, importing it would cost more than it saves.
        if len(spaced) > _SIEVED_OVER_CHARS and "numpy" in sys.modules:
            return self._sieve.starts(spaced)
        return [word.start() for word in _WORD.finditer(spaced) if word[0].casefold() in self._beginnings]

    def _runs(self, text: str) -> Iterator[_Run]:
        """From each word that can begin a name, adds the next words for as long as some name begins so."""
        spaced = _with_spaces_for_marks(text)
        for start in self._starts(spaced):
            letters = ""
            for word in _WORD.finditer(spaced, start):
                letters += word[0].casefold()
                if letters not in self._beginnings:
                    break
                if letters in self._spellings:
                    yield _Run(start, word.end(), letters)

    def _longest(self, text: str, runs: list[_Run]) -> Find | None:
        """Takes the first of `runs` that is an alert. They are the longest run, and then those inside it."""
        for run in runs:
            spot = spot_of(text, run.start, run.end)
            name = self._whole_name(text[run.start : run.end], run.letters, spot)
            found_by = name and self._evidence.of(name, spot)
            if not name or not found_by:
                continue
            # In "High CPU usage on workers fired", a rule's High CPU is only a part of a file's name.
            outer = runs[0]
            if run is not outer:
                outer_spot = spot_of(text, outer.start, outer.end)
                outer_name = self._whole_name(text[outer.start : outer.end], outer.letters, outer_spot)
                if outer_name and name_key(outer_name) in self._router.index.files:
                    return Find(outer_name, found_by, outer_spot)
            return Find(name, found_by, spot)
        return None

    def _whole_name(self, written: str, letters: str, spot: Spot) -> str | None:
        """Returns the name that these words spell, unless they are only a part of a longer word."""
        if spot.joined_by == "_" or (spot.joined_by == "-" and not is_camel_case(written)) or spot.is_cut_short:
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

    def _with_globs(self, text: str, finds: list[Find]) -> list[Find]:
        """A glob does not say where a name ends, so it is tried on single words, and then on whole titles."""
        singles_out = cache(self._router.globs.singles_out)
        words = [found.span() for found in _JOINED_WORDS.finditer(text) if singles_out(found[0])]
        titles = [(spot.start, spot.end) for spot in labelled_values(text) if spot.is_title]
        # An exact name wins over a glob, so a glob gets only what no other name has taken.
        taken = {offset for find in finds for offset in range(find.spot.start, find.spot.end)}
        for start, end in words + titles:
            name = text[start:end]
            if is_plain_word(name) or not taken.isdisjoint(range(start, end)) or not singles_out(name):
                continue
            spot = spot_of(text, start, end)
            if not spot.is_cut_short:
                taken.update(range(start, end))
                finds.append(Find(name, "declared" if is_camel_case(name) or spot.is_title else "word", spot))
        return sorted(finds, key=lambda find: find.spot.start)


def _with_spaces_around_latin(text: str) -> str:
    return text if text.isascii() else re.sub(_CJK_RUN, r" \g<0> ", text)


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
