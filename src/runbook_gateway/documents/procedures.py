"""Finding the procedure around a place in a long page: the part that somebody needs in order to act.

A section is often not one. It may be step 5 of 5, or describe a symptom whose fix stands two headings further down.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.link_lists import is_link_list, without_link_lines
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.paging import PAGE_CHARS, best_cut

# A section up to this size is given with all of its subsections, as they are likely to depend on each other.
_SMALL_CHARS = 3000
# A procedure up to this size is given in one piece, since a second call costs more than the rest of it would.
_MAX_CHARS = 6000
_FIRST_PIECE_CHARS = 4500
# Sections that only may be further steps are added up to this size, unless the reading would still be small.
_GUESS_CHARS = 4000
# A reading goes on for at least this long after the match. Where it is stretched for that, it goes on to a break.
_MIN_AFTER_MATCH_CHARS = 500
_AFTER_MATCH_CHARS = 2000
# "3. Restart", "Step 3" or "Phase 2: cut over", but not "503 errors".
_NUMBERED = re.compile(r"\W*(?:[^\W\d]+ +#?(?P<named>\d{1,2})(?![\w.]\w)|(?P<bare>\d{1,2})(?![\w]))")
_STEPS = re.compile(r"^[ \t>]*+(?:```|~~~|<pre|\d+[.)] |[-*] \[[ x]\] |\$ )|\n\n {4}\S", re.MULTILINE)
# These three lists only sharpen the choice. Under other headings, a procedure is told by its code and numbered lists.
_FIX = re.compile(r"(?i)\b(?:mitigat|resol(?!ver)|remed|fix|solution|work-?around|recover|what to do|actions?\b)")
_PREPARATION = re.compile(r"(?i)\b(?:pre-?req|pre-?check|before|prepar|requirement|warning|caution|important)")
_AFTERWORD = re.compile(r"(?i)\b(?:troubleshoot|faq|reference|related|appendix|see also|further|additional)")
# A longer heading, such as "Fix a stuck replica by hand", names a task of its own.
_MAX_ROLE_WORDS = 3
# A fix that stands more headings than this below a symptom is another problem's.
_MAX_SECTIONS_TO_FIX = 6
# More sections with steps than this before a fix are a handbook's tasks, and not checks that lead up to it.
_MAX_CHECKS = 2
# Numbered steps that start this soon after the first section with a command or a list are part of its procedure.
_MAX_SECTIONS_TO_STEPS = 2


class Procedure(NamedTuple):
    # These are offsets into the body.
    whole: range
    # As much of it as goes into one reading.
    shown: range
    # This is false where we only guess that the sections after `shown` are further steps, and not other subjects.
    is_end_certain: bool


class _Extent(NamedTuple):
    # What surely belongs together.
    certain: range
    # Where the sections after that end, if they may be further steps.
    possible_end: int


def title_section(document: Document) -> Section | None:
    """Gives the section that holds all the others, if there is one."""
    sections = document.outline.sections
    return sections[0] if sections and sections[0].end > sections[-1].start else None


def main_sections(document: Document) -> list[Section]:
    return _children(document, title_section(document))


def procedure_at(document: Document, match: int, is_for_whole_page: bool) -> Procedure:
    """`match` is the offset of what was found. It is shown, unless the page was found for its subject."""
    section = document.outline.section_at(match)
    if is_for_whole_page:
        certain, possible_end = _main_procedure(document, match)
    elif section is None or _is_introduction(document, section):
        steps, possible_end = _main_procedure(document, match)
        certain = range(min(steps.start, section.start if section else 0), steps.stop)
    else:
        certain = _procedure_around(document, section)
        possible_end = certain.stop

    shown = _first_piece(document, certain) if is_for_whole_page else _piece_with(document, certain, match)
    if shown.stop < certain.stop:
        return Procedure(certain, shown, is_end_certain=True)
    for later in main_sections(document):
        room = _MAX_CHARS if len(shown) < _SMALL_CHARS else _GUESS_CHARS
        if shown.stop < later.end <= min(possible_end, shown.start + room):
            shown = range(shown.start, later.end)
    return Procedure(range(certain.start, possible_end), shown, is_end_certain=shown.stop == possible_end)


def _children(document: Document, parent: Section | None) -> list[Section]:
    children: list[Section] = []
    for section in document.outline.sections_in(parent)[1:] if parent else document.outline.sections:
        if not children or section.start >= children[-1].end:
            children.append(section)
    return children


def _telling_sections(document: Document) -> list[Section]:
    """Gives the main sections that are more than lists of links."""
    return [section for section in main_sections(document) if not is_link_list(document.text(section))]


def _is_introduction(document: Document, section: Section) -> bool:
    if section is title_section(document):
        return True
    return _telling_sections(document)[:1] == [section] and not _has_steps(document, section)


def _main_procedure(document: Document, match: int) -> _Extent:
    """Takes the page for one procedure. That starts at its first steps, or at the match if that comes earlier."""
    sections = _telling_sections(document)
    if not sections:
        return _Extent(range(len(document.body)), len(document.body))
    first = next((place for place, section in enumerate(sections) if _acts(document, section)), 0)
    span = _span_from(document, sections, first)
    nearby = range(first, min(first + _MAX_SECTIONS_TO_STEPS + 1, len(sections)))
    step = next((place for place in nearby if _is_step(sections, place)), None)
    if step is not None:
        span = range(span.start, max(span.stop, _span_from(document, sections, step).stop))
    possible_end = span.stop
    if step is None and _next_fix(document, sections, first) is None:
        # Nothing marks its end, and its sections may well be steps without numbers.
        for section in takewhile(lambda later: not _has_role(later, _AFTERWORD), sections[first + 1 :]):
            possible_end = max(possible_end, section.end)

    starts = [span.start, *(section.start for section in sections if section.start <= match < section.end)]
    if _STEPS.search(without_link_lines(document.body[: sections[0].start])):
        starts.append(0)
    return _Extent(range(min(starts), span.stop), possible_end)


def _procedure_around(document: Document, section: Section) -> range:
    title = title_section(document)
    chain = [outer for outer in [*document.outline.parents(section), section] if outer is not title]
    parent = title
    for outer in chain:
        siblings = _children(document, parent)
        place = siblings.index(outer)
        is_one_of_several = _is_step(siblings, place) or _next_fix(document, siblings, place) is not None
        if outer is section or _size(outer) <= _SMALL_CHARS or is_one_of_several:
            break
        parent = outer
    span = _span_from(document, siblings, place)
    if parent and parent is not title and span.start == siblings[0].start:
        # What stands between a heading and its first subsection says when to follow them.
        return range(parent.start, span.stop)
    return span


def _span_from(document: Document, siblings: Sequence[Section], place: int) -> range:
    """Widens one section to those beside it that belong to the same procedure."""
    first = last = place
    if _is_step(siblings, place):
        first, last = _run_of_steps(siblings, place)
    fix = _next_fix(document, siblings, place)
    if fix is not None:
        last = max(last, fix)
        # The checks before a fix are its first steps.
        while first and place - first < _MAX_CHECKS and _leads_up_to_fix(document, siblings[first - 1]):
            first -= 1
    else:
        # A section that only explains is followed by the one that acts.
        while last + 1 < len(siblings) and not _STEPS.search(document.body, siblings[first].start, siblings[last].end):
            following = siblings[last + 1]
            if following.end - siblings[first].start > _SMALL_CHARS or is_link_list(document.text(following)):
                break
            last += 1
    while first and _has_role(siblings[first - 1], _PREPARATION):
        first -= 1
    return range(siblings[first].start, siblings[last].end)


def _number_of(section: Section) -> int | None:
    numbered = _NUMBERED.match(section.title)
    return int(numbered["named"] or numbered["bare"]) if numbered else None


def _is_step(siblings: Sequence[Section], place: int) -> bool:
    first, last = _run_of_steps(siblings, place)
    return first < last


def _run_of_steps(siblings: Sequence[Section], place: int) -> tuple[int, int]:
    """Gives the first and the last of the numbered sections that count up through this place."""
    runs: list[list[int]] = []
    previous = None
    for at, section in enumerate(siblings):
        number = _number_of(section)
        if number is None:
            continue
        # Some authors number every step 1, or have a 3a and a 3b.
        if previous is None or not previous <= number <= previous + 2:
            runs.append([])
        runs[-1].append(at)
        previous = number
    for run in runs:
        if run[0] <= place <= run[-1]:
            return run[0], run[-1]
    return place, place


def _next_fix(document: Document, siblings: Sequence[Section], place: int) -> int | None:
    """Gives the place of the fix that this section leads up to. Of several in a row, it gives the last."""
    for at in range(place, min(place + _MAX_SECTIONS_TO_FIX + 1, len(siblings))):
        if _is_fix(siblings[at]):
            checks = [between for between in siblings[place + 1 : at] if _has_steps(document, between)]
            if len(checks) > _MAX_CHECKS:
                return None
            return at + len(list(takewhile(_is_fix, siblings[at + 1 :])))
    return None


def _leads_up_to_fix(document: Document, section: Section) -> bool:
    return not _is_fix(section) and _has_steps(document, section)


def _acts(document: Document, section: Section) -> bool:
    return _has_steps(document, section) or _is_fix(section) or _number_of(section) is not None


def _is_fix(section: Section) -> bool:
    return _has_role(section, _FIX)


def _has_role(section: Section, role: re.Pattern[str]) -> bool:
    return len(section.title.split()) <= _MAX_ROLE_WORDS and role.search(section.title) is not None


def _has_steps(document: Document, section: Section) -> bool:
    return _STEPS.search(without_link_lines(document.text(section))) is not None


def _size(section: Section) -> int:
    return section.end - section.start


def _first_piece(document: Document, whole: range) -> range:
    if len(whole) <= _MAX_CHARS:
        return whole
    # A cut at an early heading would leave an introduction, and no step.
    return range(whole.start, best_cut(document, whole.start + _SMALL_CHARS, _FIRST_PIECE_CHARS - _SMALL_CHARS))


def _piece_with(document: Document, whole: range, match: int) -> range:
    piece = _first_piece(document, whole)
    needed = min(match + _MIN_AFTER_MATCH_CHARS, whole.stop)
    if needed <= piece.stop:
        return piece
    end = whole.stop
    if end - needed > _AFTER_MATCH_CHARS:
        end = best_cut(document, needed, _AFTER_MATCH_CHARS)
    if end - whole.start <= PAGE_CHARS:
        return range(whole.start, end)
    starts = [start for start in document.outline.breaks if match - _SMALL_CHARS <= start <= match]
    return range(starts[0] if starts else max(document.body.rfind("\n", 0, match) + 1, match - _SMALL_CHARS), end)
