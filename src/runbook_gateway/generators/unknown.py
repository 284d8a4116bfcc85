"""Pages whose generator is not known. Every generator is asked, and each reads its own syntax."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from runbook_gateway.generators.anchors import Anchors, Heading
from runbook_gateway.generators.site import FrontMatterText, Site
from runbook_gateway.generators.table import GENERATORS


@dataclass(frozen=True)
class UnknownSite(Site):
    # The generator that the name of the page's file points to.
    likely: type[Site] | None = None

    @cached_property
    def _all(self) -> list[Site]:
        return [generator(is_guess=generator is not self.likely) for generator in GENERATORS]

    def addresses(self, page: str, front_matter: FrontMatterText) -> Iterator[str]:
        for site in self._all:
            yield from site.addresses(page, front_matter)

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        for site in self._all:
            yield from site.anchors(headings)


UNKNOWN = UnknownSite()


def likely_generator(path: str) -> type[Site] | None:
    return next((generator for generator in GENERATORS if path.endswith(generator.page_endings)), None)
