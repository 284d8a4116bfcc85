"""BM25 ranking on SQLite FTS5, over whole runbooks and over their sections."""

import itertools
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.outline import Section
from runbook_gateway.ids import RunbookId
from runbook_gateway.search.words import is_cjk, words_of

Key = tuple[RunbookId, Document]
_SECTION_BITS = 21
# A word in the title or in a heading counts as this many in the body.
_WEIGHTS = "4, 2, 1"
# A runbook's first sections usually say what it is for.
_OPENING_SECTIONS = 2
# In a small catalog BM25 scores are near zero, so holding most of the query must be enough.
_SHARE_ALONE = 1.25
_SCHEMA = "".join(
    f"CREATE VIRTUAL TABLE {table} USING fts5(title, headings, body, content='', tokenize='porter ascii');"
    for table in ("files", "sections")
)


@dataclass
class Candidate:
    key: Key
    score: float
    section: Section | None
    # How well it fits, on a scale that holds across queries. `score` only orders one query's candidates.
    fit: float


class KeywordIndex:
    """Not safe for two threads at once."""

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._numbers: dict[Key, int] = {}
        self._keys: dict[int, Key] = {}
        self._next_number = itertools.count(1)
        # The words as written, by first letter, for repairing typos.
        self._vocabulary: dict[str, Counter[str]] = defaultdict(Counter)
        self._holders = lru_cache(maxsize=512)(self._find_holders)

    def __len__(self) -> int:
        return len(self._keys)

    def update(self, entries: list[Entry], pause: Callable[[], None]) -> None:
        """Index exactly these, touching only what differs."""
        wanted = {(entry.id, entry.document): None for entry in entries}
        gone, new = self._numbers.keys() - wanted.keys(), [key for key in wanted if key not in self._numbers]
        with self._database:
            for key in gone:
                self._write(self._numbers[key], key, remove=True)
                del self._keys[self._numbers.pop(key)]
            for key in new:
                pause()
                number = self._numbers[key] = next(self._next_number)
                self._keys[number] = key
                self._write(number, key, remove=False)
        self._holders.cache_clear()

    def _write(self, number: int, key: Key, remove: bool) -> None:
        runbook_id, document = key
        meta = document.meta
        names = [str(runbook_id), document.title or "", *meta.alerts, *meta.tags]
        title = " ".join(dict.fromkeys(words_of(" ".join(names))))
        parts = [
            (" ".join(words_of(section.title)) if section else "", " ".join(words_of(text)))
            for section, text in document.parts()
        ]
        headings = " ".join([*words_of(meta.summary or ""), *(heading for heading, _ in parts)])
        body = " ".join(text for _, text in parts)
        first = number << _SECTION_BITS
        rows = {
            "files": [(number, title, headings, body)],
            "sections": [
                (first + at, title, heading, text) for at, (heading, text) in enumerate(parts) if text != heading
            ],
        }
        # The index keeps no text, so removing a row takes the same words again.
        command = "'delete'" if remove else "NULL"
        for table, values in rows.items():
            columns = f"{table}({table}, rowid, title, headings, body)"
            self._database.executemany(f"INSERT INTO {columns} VALUES ({command}, ?, ?, ?, ?)", values)
        for word in {word for word in f"{title} {headings} {body}".split() if word.isalpha() and len(word) > 3}:
            counts = self._vocabulary[word[0]]
            counts[word] += -1 if remove else 1
            if not counts[word]:
                del counts[word]

    def _find_holders(self, term: str) -> frozenset[int]:
        return frozenset(number for (number,) in self._database.execute("SELECT rowid FROM files(?)", [_quoted(term)]))

    def repaired(self, words: list[str]) -> list[str]:
        """With each word that no runbook has replaced by the commonest one a slip away, if any."""
        return list(dict.fromkeys(word if self._holders(word) else self._repair(word) for word in words))

    def _repair(self, word: str) -> str:
        if len(word) < 4 or not word.isalpha():
            return word
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        known = self._vocabulary.get(word[0], Counter())
        slips = 1 if len(word) < 9 else 2
        near = process.extract(word, known.keys(), scorer=OSA.distance, score_cutoff=slips, limit=None)
        # Changing one letter of a short word usually makes another word, not a typo.
        near = [
            found for found in near if len(word) > 5 or len(found[0]) > len(word) or sorted(found[0]) == sorted(word)
        ]
        return min(near, key=lambda found: (found[1], -known[found[0]], found[0]))[0] if near else word

    def search(self, words: list[str], service: str | None, limit: int) -> list[Candidate]:
        terms = [word for word in words if self._holders(word)]
        if not terms:
            return []
        # Only letters and digits reach the query, each word in quotes.
        query = " OR ".join(map(_quoted, terms))
        only = ""
        if service:
            numbers = (number for number, (runbook_id, _) in self._keys.items() if runbook_id.service == service)
            only = f"WHERE +rowid IN ({','.join(map(str, numbers))})"
        statement = f"SELECT rowid, -bm25(files, {_WEIGHTS}) AS score FROM files(?) {only} ORDER BY score DESC LIMIT ?"
        files = dict(self._database.execute(statement, [query, limit]))
        if not files:
            return []
        best: dict[int, tuple[float, int]] = {}
        opening: dict[int, float] = {}
        statement = (
            f"SELECT rowid, -bm25(sections, {_WEIGHTS}) FROM sections(?) "
            f"WHERE rowid >> {_SECTION_BITS} IN ({','.join(map(str, files))})"
        )
        for row, score in self._database.execute(statement, [query]):
            number, position = divmod(row, 1 << _SECTION_BITS)
            if score > best.get(number, (0, 0))[0]:
                best[number] = score, position
            if position <= _OPENING_SECTIONS:
                opening[number] = max(score, opening.get(number, 0))

        rarity = {word: math.log(1 + len(self) / (len(self._holders(word)) + 1)) for word in words}
        top_file, top_section = max(files.values()), max((score for score, _ in best.values()), default=1)
        found = []
        for number, file_score in files.items():
            key, (section_score, position) = self._keys[number], best.get(number, (0, 0))
            score = (
                0.42 * (file_score / top_file + section_score / top_section)
                + 0.16 * opening.get(number, 0) / top_section
            )
            # The share of the query that it holds, with rare words counting for more.
            share = sum(rarity[term] for term in terms if number in self._holders(term)) / sum(rarity.values())
            fit = share * max(_SHARE_ALONE, file_score / math.log(1 + len(self)))
            found.append(Candidate(key, score, key[1].outline.sections[position - 1] if position else None, fit))
        return found


def _quoted(word: str) -> str:
    # A lone CJK character is the start of an indexed pair.
    return f'"{word}"' + ("*" if len(word) == 1 and is_cjk(word) else "")
