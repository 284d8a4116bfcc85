"""What every generator's module provides."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self
from urllib.parse import quote

from runbook_gateway.generators.anchors import Anchors, Heading
from runbook_gateway.generators.files import Files, holds, joined, joined_url

# Gives the text under a key of a page's front matter, which is empty if it has none.
FrontMatterText = Callable[[str], str]


@dataclass(frozen=True)
class Site:
    """One docs site. Each generator has a subclass, which overrides what it does differently from a forge."""

    # As the `generator` key spells it, and as people do.
    name: ClassVar[str] = "plain"
    title: ClassVar[str] = "plain Markdown"
    # A folder with one of these in it may be the root of such a site.
    settings_files: ClassVar[tuple[str, ...]] = ()
    # A page whose name ends so is this generator's, wherever it lies.
    page_endings: ClassVar[tuple[str, ...]] = ()
    # Whether a relative link that leads nowhere from the page is tried from the site's root, and an image from here.
    starts_links_at_root: ClassVar[bool] = False
    image_folder: ClassVar[str | None] = None

    root: str = ""
    # The folder of its pages, and the address of that folder, which is empty if the settings don't say.
    folder: str = ""
    url: str = ""
    # Folders whose Markdown is not the current manual: old versions, translations, templates and built output.
    copies: tuple[str, ...] = ()
    # True where nothing says that this generator is used, and it is only asked in case it is.
    is_guess: bool = False

    @classmethod
    def at(cls, files: Files, root: str) -> Self | None:
        """The site that is configured in this folder, if there is one."""
        for name in cls.settings_files:
            path = joined(root, name)
            site = cls.configured(files, root, path) if files.exists(path) else None
            if site:
                return site
        return None

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        """Reads the settings. Gives None if they are another program's."""
        return cls(root, root)

    def governs(self, folder: str) -> bool:
        """Whether it builds the pages in this folder."""
        return holds(self.folder, folder) or holds(folder, self.folder)

    def url_of(self, folder: str) -> str | None:
        """Where it publishes a folder of its pages, if the settings say."""
        if not self.url or not holds(self.folder, folder):
            return None
        return joined_url(self.url, quote(self.published_as(folder.removeprefix(self.folder).strip("/"))))

    def published_as(self, path: str) -> str:
        """A path inside the folder of pages, as it stands in an address."""
        return path

    def addresses(self, page: str, front_matter: FrontMatterText) -> Iterable[str]:
        """Where else it publishes a page such as db/failover. One with a / before it starts at the site's root."""
        return ()

    def anchors(self, headings: Sequence[Heading]) -> Iterable[Anchors]:
        """The anchors that it gives to these headings, in each of the ways that its settings or versions allow."""
        return ()
