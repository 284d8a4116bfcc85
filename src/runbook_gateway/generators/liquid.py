"""Tags such as {% include x.md %}, which Liquid and Jinja write alike."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.generators.marks import Mark, Rewrite, Tag
from runbook_gateway.generators.page import Page

# It stops at the start of the next tag, so that unclosed ones are cheap.
_TAG = r"\{%-?\s*+(?P<name>[\w-]++)(?P<arguments>(?:[^%]|(?<!\{)%(?!\})){0,1000}+)%\}"


class LiquidTag(NamedTuple):
    name: str
    arguments: str
    start: int
    end: int


def liquid_tags(page: Page) -> Iterator[LiquidTag | Mark]:
    """Gives the tags that would be run, and marks for what `raw` and `comment` switch off."""
    tags = [
        LiquidTag(found["name"], found["arguments"].removesuffix("-").strip(), *found.span())
        for found in page.find(_TAG, "{%")
    ]
    last_places = {tag.name: place for place, tag in enumerate(tags)}
    place = 0
    while place < len(tags):
        tag = tags[place]
        is_closed = last_places.get(f"end{tag.name}", -1) > place
        # A page that explains comments may name their two tags, each in backticks.
        is_comment = tag.name == "comment" and not page.is_in_backticks(tag.start)
        if is_closed and (tag.name == "raw" or is_comment):
            place = next(later for later in range(place, len(tags)) if tags[later].name == f"end{tag.name}")
            yield from [Tag(tag.start, tags[place].end)] if is_comment else _raw(page, tag, tags[place])
        else:
            yield tag
        place += 1


def _raw(page: Page, opening: LiquidTag, closing: LiquidTag) -> Iterator[Mark]:
    yield Rewrite(opening.start, opening.end)
    # The tags between are shown as they are written, so nobody else may take them for includes or links.
    for found in re.compile(r"\{%[^{}\n]*+\}|\{\{[^{}\n]*+\}\}").finditer(page.text, opening.end, closing.start):
        yield Tag(*found.span(), shows=found[0])
    yield Rewrite(closing.start, closing.end)
