"""Pages whose generator is not known. Every generator is asked, and each reads its own syntax."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from runbook_gateway.generators.anchors import Anchors, Heading
from runbook_gateway.generators.files import Files
from runbook_gateway.generators.marks import Mark
from runbook_gateway.generators.page import Fence, Page
from runbook_gateway.generators.site import Keys, Site
from runbook_gateway.generators.table import BY_NAME, GENERATORS, sites_above


@dataclass(frozen=True)
class UnknownSite(Site):
    signs_of_includes = tuple(dict.fromkeys(sign for generator in GENERATORS for sign in generator.signs_of_includes))

    is_guess: bool = True
    # The generator that the name of the page's file points to.
    likely: type[Site] | None = None

    @cached_property
    def _all(self) -> list[Site]:
        return [generator(is_guess=generator is not self.likely) for generator in GENERATORS]

    @property
    def generator(self) -> type[Site]:
        return self.likely or Site

    def marks(self, page: Page) -> Iterator[Mark]:
        for site in self._all:
            yield from site.marks(page)

    def holds_markdown(self, fence: Fence, content: str) -> bool:
        return any(site.holds_markdown(fence, content) for site in self._all)

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        for site in self._all:
            yield from site.anchors(headings)

    def makes_up_anchor(self, anchor: str) -> bool:
        return any(site.makes_up_anchor(anchor) for site in self._all)

    def labels_in(self, text: str) -> Iterator[str]:
        for site in self._all:
            yield from site.labels_in(text)

    def addresses(self, page: str, front_matter: Keys) -> Iterator[str]:
        for site in self._all:
            yield from site.addresses(page, front_matter)

    def redirect(self, front_matter: Keys) -> str:
        return next(filter(None, (site.redirect(front_matter) for site in self._all)), "")

    def destination(self, href: str) -> str:
        for site in self._all:
            href = site.destination(href)
        return href

    def other_spellings(self, path: str) -> Iterator[str]:
        for site in self._all:
            yield from site.other_spellings(path)


UNKNOWN = UnknownSite()
_BY_PAGE_ENDING = {
    ending: UnknownSite(likely=generator) for generator in GENERATORS for ending in generator.page_endings
}


def site_of_folder(files: Files, folder: str, name: str | None) -> Site:
    """Gives the site that builds a source's folder. `name` is the source's `generator` key."""
    if name == Site.name:
        return Site()
    for site in sites_above(files, folder):
        if site.name == name or (name is None and site.governs(folder)):
            return site
    return BY_NAME[name](folder, folder, is_placed=False) if name else UNKNOWN


def site_of_file(site: Site, path: str) -> Site:
    """A name such as a.md.erb shows that the file is one generator's, whichever builds the rest of its folder."""
    for ending, likely in _BY_PAGE_ENDING.items():
        if path.endswith(ending) and site.generator is not likely.generator:
            return likely
    return site
