"""Which words of two commands stand for each other, and what differs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from runbook_gateway.documents.commands.grammar import Kind
from runbook_gateway.documents.commands.verbs import VERBS
from runbook_gateway.documents.commands.words import Word
from runbook_gateway.text import markdown_code, shorten

# Longer stretches of differing words are paired in order, since the best pairing takes quadratic time.
_MAX_PAIRINGS = 400
_CHANGES_DESCRIBED = 8
_CHARS_DESCRIBED = 80


class Difference(NamedTuple):
    # None for a word that was added, or dropped.
    written: str | None
    proposed: str | None


class WordPlaces(NamedTuple):
    """Places in the two commands. None for a word that the other lacks."""

    old: int | None
    new: int | None


def unequal_pairs(old: list[Word], new: list[Word], fits: Callable[[int, int], bool]) -> Iterator[WordPlaces]:
    """The words that differ, in order. `fits` says whether a new word is an old one with its placeholders filled in."""
    from rapidfuzz.distance import Indel  # only a command that differs pays for the import

    old_at = new_at = 0
    for block in Indel.opcodes([word.text for word in old], [word.text for word in new]).as_matching_blocks():
        if block.a > old_at or block.b > new_at:
            yield from _paired(range(old_at, block.a), range(new_at, block.b), old, new, fits)
        old_at = block.a + block.size
        new_at = block.b + block.size


def _paired(
    olds: range, news: range, old: list[Word], new: list[Word], fits: Callable[[int, int], bool]
) -> list[WordPlaces]:
    """The likeliest way in which one stretch of words became another."""
    if not olds or not news or len(olds) * len(news) > _MAX_PAIRINGS:
        return [WordPlaces(place, None) for place in olds] + [WordPlaces(None, place) for place in news]
    # For each length of the start of `news`, the best pairing with the old words so far, and its score.
    row = [(0, [WordPlaces(None, place) for place in news[:length]]) for length in range(len(news) + 1)]
    for old_place in olds:
        above = row
        row = [(above[0][0], [*above[0][1], WordPlaces(old_place, None)])]
        for index, new_place in enumerate(news):
            choices = [
                (row[index][0], [*row[index][1], WordPlaces(None, new_place)]),
                (above[index + 1][0], [*above[index + 1][1], WordPlaces(old_place, None)]),
            ]
            likeness = 4 if fits(old_place, new_place) else _likeness(old[old_place], new[new_place])
            if likeness:
                choices.append((above[index][0] + likeness, [*above[index][1], WordPlaces(old_place, new_place)]))
            row.append(max(choices, key=lambda choice: choice[0]))
    return row[-1][1]


def _likeness(old: Word, new: Word) -> int:
    """0 if neither can stand for the other, as an option cannot for a name."""
    if old.is_option != new.is_option or _is_operator(old) != _is_operator(new):
        return 0
    if (old.kind is Kind.COMMENT) != (new.kind is Kind.COMMENT):
        return 0
    has_same_key = "=" in old.text and old.text.partition("=")[0] == new.text.partition("=")[0]
    if has_same_key:
        return 3
    return 2 if (old.text.lower() in VERBS) == (new.text.lower() in VERBS) else 1


def _is_operator(word: Word) -> bool:
    return word.kind in (Kind.OPERATOR, Kind.NEWLINE)


def describe(differences: Sequence[Difference]) -> str:
    """Such as "has `orders` for `NAMESPACE`, adds `--force`"."""
    phrases = []
    for (is_added, is_dropped), group in groupby(differences, lambda each: (not each.written, not each.proposed)):
        if is_added:
            phrases.append("adds " + _words([each.proposed or "" for each in group]))
        elif is_dropped:
            phrases.append("drops " + _words([each.written or "" for each in group]))
        else:
            phrases += [f"has {_code(each.proposed or '')} for {_code(each.written or '')}" for each in group]
    if len(phrases) > _CHANGES_DESCRIBED:
        phrases[_CHANGES_DESCRIBED:] = [f"{len(phrases) - _CHANGES_DESCRIBED} more"]
    return ", ".join(phrases)


def _words(words: list[str]) -> str:
    more = ["…"] if len(words) > _CHANGES_DESCRIBED else []
    return " ".join([*map(_code, words[:_CHANGES_DESCRIBED]), *more])


def _code(word: str) -> str:
    return markdown_code(shorten(word, _CHARS_DESCRIBED))
