"""Finding the runbooks' commands that a proposal may be one of.

Parsing every page would take seconds. So the pages' raw lines are ranked by the words that they share with the
proposal, and only the best pages are parsed. The ranking decides nothing: a command that it misses is asked about.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import flattened
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.commands.calls import Call
from runbook_gateway.documents.commands.finding import WrittenCommand, written_commands
from runbook_gateway.hooks.nesting import all_calls

# Pages to parse for one proposal: those with a line that it may fill in, and those with the most words in common.
_PAGES_THAT_MAY_FIT = 12
_PAGES_THAT_ARE_NEAR = 4
# Many pages have one and the same line, and must not crowd out those with another.
_PAGES_FOR_ONE_SHAPE = 2
_WORD = re.compile(r"[\w-]+")
_REST_OF_LINE = r"(?:\\\n|[^\n`]){0,1000}"
_PLACEHOLDER_OR_COMMENT = re.compile(r"<[^<>]*>|\$\{[^{}]*\}|\$\w+|\{\{[^{}]*\}\}|\s#.*|&\w+;")
# What may stand before a command on its line: a prompt, an HTML tag, or the marks of a quote or a list.
_MARGIN = re.compile(r"^.*?[$#%>] +|^.*<[^<>]*>|^[\s>*+\d.-]*\s")
_OPENS_INLINE_CODE = re.compile(r"(?<![=`])`$")
_SENTENCE = re.compile(r"(?:[A-Za-z']+,? ){5}")
_NAMES_IN_BRACKETS = re.compile(r"(?<!\$)\(\s*\w+(?:\s*,\s*\w+)*\s*\)")


class ProgramLine(NamedTuple):
    """A raw line that holds a program's name."""

    before: str
    # From the name on.
    rest: str


class CommandIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._entries = catalog.listed
        self._lines_with = cache(self._find_lines)
        self.commands_of = cache(_commands_of)

    def likely_pages(self, program: str, proposal: str) -> list[Entry]:
        """Gives served pages, with the likeliest first."""
        proposed = set(_WORD.findall(proposal))
        fitting = []
        near = []
        for shape, entries in self._pages_by_shape(program, proposal).items():
            written = set(_WORD.findall(shape.rest))
            shared = len(written & proposed)
            near.append((shared / (len(written | proposed) or 1), entries))
            # Prose often names a program alone.
            if shared == len(written) and shared >= min(2, len(proposed)):
                fitting.append((shared, entries))
        pages = _best_pages(fitting, _PAGES_THAT_MAY_FIT) + _best_pages(near, _PAGES_THAT_ARE_NEAR)
        return list(dict.fromkeys(pages))

    def _pages_by_shape(self, program: str, proposal: str) -> dict[ProgramLine, list[Entry]]:
        """A shape is a line without the names of its placeholders, unless the proposal has it letter for letter."""
        shapes: dict[ProgramLine, list[Entry]] = {}
        for line, entries in self._lines_with(program).items():
            rest = line.rest if line.rest in proposal else _PLACEHOLDER_OR_COMMENT.sub("\0", line.rest)
            pages = shapes.setdefault(ProgramLine(line.before.strip(), rest), [])
            for entry in entries:
                if entry.is_served and entry not in pages and len(pages) < _PAGES_FOR_ONE_SHAPE:
                    pages.append(entry)
        return shapes

    def uses(self, program: str) -> Iterator[Call]:
        """Gives the calls of this program in code blocks. Pages that are retired or invalid count too."""
        for entry in self._pages_that_may_run(program):
            for written in self.commands_of(entry):
                is_prose = written.is_doubtful and _SENTENCE.match(written.command.source)
                if not written.inline and not is_prose:
                    yield from _calls_of_program(written.command.source, program)

    def _pages_that_may_run(self, program: str) -> Iterator[Entry]:
        seen: set[Entry] = set()
        for line, entries in self._lines_with(program).items():
            if not seen.issuperset(entries) and _may_run(line, program):
                yield from (entry for entry in entries if entry not in seen)
                seen.update(entries)

    def _find_lines(self, program: str) -> dict[ProgramLine, list[Entry]]:
        if not program:
            return {}
        # It starts with the name, which `re` finds much sooner than it does a boundary.
        name = re.escape(program)
        pattern = re.compile(rf"{name}(?<![\w.-]{name})(?![\w-]){_REST_OF_LINE}")
        lines: dict[ProgramLine, list[Entry]] = {}
        for entry in self._entries:
            for text in (entry.document.body, *(include.text for include in flattened(entry.file.includes))):
                for found in pattern.finditer(text):
                    before = text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
                    lines.setdefault(ProgramLine(before, found[0]), []).append(entry)
        return lines


def _commands_of(entry: Entry) -> list[WrittenCommand]:
    return written_commands(entry.expanded)


def _best_pages(scored: Iterable[tuple[float, list[Entry]]], limit: int) -> list[Entry]:
    pages: dict[Entry, None] = {}
    for _, entries in sorted(scored, key=lambda pair: pair[0], reverse=True):
        pages.update(dict.fromkeys(entries))
        if len(pages) >= limit:
            break
    return list(pages)[:limit]


def _may_run(line: ProgramLine, program: str) -> bool:
    """Passes over prose, such as "when the node is down", without parsing its page."""
    if _OPENS_INLINE_CODE.search(line.before):
        return False
    start = _MARGIN.sub("", line.before)
    return not start or any(_calls_of_program(start + line.rest, program))


def _calls_of_program(command: str, program: str) -> Iterator[Call]:
    if program not in command:
        return
    # To a shell, the brackets of PromQL's `sum by (node)` would run `node`.
    for call in all_calls(_NAMES_IN_BRACKETS.sub("", command)):
        if call.program == program:
            yield call
