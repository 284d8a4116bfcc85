"""The anchor that each docs site or forge gives to a heading."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from runbook_gateway.ids import nfc

_LONGEST_PREFIX = 300


class Heading(NamedTuple):
    title: str
    level: int
    start: int
    # As GitHub shows it, with any attribute list or template's tag, and as it is typed.
    shown: str
    typed: str
    custom_id: str | None = None
    is_html: bool = False


class Numbering:
    """Gives out anchors, and numbers those that are taken: fix, fix-1, fix-2."""

    def __init__(self, taken: Iterable[str] = (), separator: str = "-") -> None:
        self._repeats = dict.fromkeys(taken, 0)
        self._separator = separator

    def is_taken(self, anchor: str) -> bool:
        return anchor in self._repeats

    def take(self, wanted: str) -> str:
        anchor = wanted
        while anchor in self._repeats:
            self._repeats[wanted] += 1
            anchor = f"{wanted}{self._separator}{self._repeats[wanted]}"
        self._repeats[anchor] = 0
        return anchor


def slug(title: str) -> str:
    """GitHub's anchor for a heading, before repeats are numbered. Docusaurus uses the same."""
    kept = (c for c in nfc(title).lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def _gitlab(title: str) -> str:
    anchor = re.sub("-+", "-", slug(title))
    return f"anchor-{anchor}" if anchor.isdigit() else anchor


def _ascii(title: str) -> str:
    return unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()


def _mkdocs(title: str) -> str:
    words = re.sub(r"[^\w\s-]", "", _ascii(title)).strip().lower()
    return re.sub(r"[-\s]+", "-", words)


def _hugo(title: str) -> str:
    """As GitHub's, but without combining marks, and with any white space as a hyphen."""
    spaced = re.sub(r"\s", "-", title.strip().lower())
    return "".join(c for c in spaced if c in "-_" or c.isalpha() or c.isdecimal()) or "heading"


def _azure_devops(title: str) -> str:
    return title.lower().replace(" ", "-")


def _kramdown(title: str) -> str:
    from_first_letter = re.sub(r"^[^a-zA-Z]+", "", title)
    return re.sub(r"[^a-zA-Z0-9 -]", "", from_first_letter).replace(" ", "-").lower() or "section"


class _Site(NamedTuple):
    anchor_for: Callable[[Heading], str]
    separator: str = "-"
    # Forges give an anchor to an HTML heading, and know no attribute lists. Generators are the other way round.
    is_forge: bool = False
    reserved: tuple[str, ...] = ()


_SITES = (
    _Site(lambda heading: slug(heading.shown), is_forge=True),
    _Site(lambda heading: _gitlab(heading.shown), is_forge=True),
    _Site(lambda heading: _azure_devops(heading.shown), is_forge=True),
    _Site(lambda heading: slug(heading.title)),
    _Site(lambda heading: _mkdocs(heading.title), separator="_", reserved=("",)),
    # MkDocs with the slugs of pymdown-extensions, which keep accents.
    _Site(lambda heading: slug(heading.title), separator="_"),
    _Site(lambda heading: _hugo(heading.title)),
    # Older versions of Hugo go by the Markdown as typed, a link's address included.
    _Site(lambda heading: _hugo(heading.typed)),
)
# It drops a heading's number. Tried on every page, it would hide links that broke when a step was numbered.
_MIDDLEMAN = _Site(lambda heading: _kramdown(heading.title))


def site_anchors(headings: Sequence[Heading], is_middleman: bool) -> dict[str, int | None]:
    """For each anchor of any site, the index of its heading. None where the sites disagree."""
    found: dict[str, int | None] = {}
    sites = (*_SITES, _MIDDLEMAN) if is_middleman else _SITES
    for anchors in (*(_anchors_on(site, headings) for site in sites), _tech_docs_anchors(headings, is_middleman)):
        for anchor, index in anchors:
            if found.setdefault(anchor, index) != index:
                found[anchor] = None
    return found


def _tech_docs_anchors(headings: Sequence[Heading], with_numbers: bool) -> Iterator[tuple[str, int]]:
    """The GOV.UK template for Middleman tells a repeat apart by its parent's anchor, and only then by a number."""
    repeats: Counter[str] = Counter()
    above: dict[int, str] = {}
    for index, heading in enumerate(headings):
        # It starts from the heading's HTML, in which an apostrophe is &#39;.
        escaped = html.escape(heading.title).replace("&#x27;", "&#39;")
        anchor = re.sub("[^0-9a-z]+", "-", escaped.lower()).strip("-")
        above = {level: outer for level, outer in above.items() if level < heading.level}
        if repeats[anchor] and above:
            anchor = f"{above[max(above)][:_LONGEST_PREFIX]}-{anchor}"
        repeats[anchor] += 1
        if repeats[anchor] == 1:
            yield anchor, index
        elif with_numbers:
            # It counts from 2, so elsewhere the fix-2 of a deleted section would lead to fix-1.
            anchor = f"{anchor}-{repeats[anchor]}"
            yield anchor, index
        above[heading.level] = anchor


def _anchors_on(site: _Site, headings: Sequence[Heading]) -> Iterator[tuple[str, int]]:
    numbering = Numbering(site.reserved, site.separator)
    for index, heading in enumerate(headings):
        if site.is_forge or not (heading.is_html or heading.custom_id):
            yield numbering.take(nfc(site.anchor_for(heading))), index
