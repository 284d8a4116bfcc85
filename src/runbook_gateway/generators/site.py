"""What every generator's module provides."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self
from urllib.parse import quote

from runbook_gateway.generators.anchors import Anchors, Heading
from runbook_gateway.generators.files import Files, joined_url
from runbook_gateway.generators.marks import Directive, Mark
from runbook_gateway.generators.page import Fence, Page
from runbook_gateway.paths import joined, lies_in

# A page's front matter.
Keys = dict[str, Any]


class Origin(NamedTuple):
    """Where a directive stands: the folders of the file that holds it, and of the page that is being built."""

    folder: str
    page_folder: str


class Locations(NamedTuple):
    """Where an included file may lie, in the order in which its generator looks."""

    paths: Sequence[str]
    # True if we do not know that order, so that two files which both fit are a doubt.
    is_guess: bool = False
    # True if each path is a pattern such as steps/*.md, and then the pattern of the files to leave out.
    is_glob: bool = False
    excluded: str = ""


@dataclass(frozen=True)
class Site:
    """One docs site. Each generator has a subclass, which overrides what it does differently from a forge."""

    # As the `generator` key spells it, and as people do.
    name: ClassVar[str] = "plain"
    title: ClassVar[str] = "plain Markdown"
    # A folder with one of these in it may be the root of such a site.
    settings_files: ClassVar[tuple[str, ...]] = ()
    # A page has one of these patterns if it may include a file, so start-up can pass over all others quickly.
    # Each starts with a plain character, which makes that search several times quicker. A page starts with a \n.
    signs_of_includes: ClassVar[tuple[str, ...]] = ()
    # A page whose name ends so is this generator's, wherever it lies.
    page_endings: ClassVar[tuple[str, ...]] = ()
    # Whether, in a list, a block's code may stand further left than its fence. CommonMark ends the block there.
    has_lazy_fences: ClassVar[bool] = False
    # Whether a README.md at the top of its folder is one of its pages.
    publishes_readme: ClassVar[bool] = False
    # Whether a relative link that leads nowhere from the page is tried from the site's root, and an image from here.
    starts_links_at_root: ClassVar[bool] = False
    image_folder: ClassVar[str | None] = None
    # Whether a link such as /db/failover stays inside the site, even if that is published below its host's root.
    keeps_links_inside: ClassVar[bool] = False
    # Whether a link such as #undo may lead to a label on any of its pages.
    has_labels: ClassVar[bool] = False

    root: str = ""
    # The folder of its pages, and the address of that folder, which is empty if the settings don't say.
    folder: str = ""
    url: str = ""
    # Folders whose Markdown is not the current manual: old versions, translations, templates and built output.
    copies: tuple[str, ...] = ()
    # Whether its build makes pages, and whether it adds labels, that no file of the repository holds.
    generates_pages: bool = False
    adds_labels: bool = False
    # True where nothing says that this generator is used, and it is only asked in case it is.
    is_guess: bool = False
    # False where the `generator` key names it but its settings were not found, so that its root is not known.
    is_placed: bool = True

    # Recognising it.

    @classmethod
    def at(cls, files: Files, root: str) -> Self | None:
        """Gives the site that is configured in this folder, if there is one."""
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

    def parts(self) -> Iterable[Self]:
        """Gives a site for each of its folders of pages."""
        return [self]

    def governs(self, folder: str) -> bool:
        """Whether it builds the pages in this folder."""
        return lies_in(self.folder, folder) or lies_in(folder, self.folder)

    @property
    def generator(self) -> type["Site"]:
        return type(self)

    @property
    def is_known(self) -> bool:
        return not self.is_guess

    # Reading a page.

    def marks(self, page: Page) -> Iterable[Mark]:
        """Finds its includes, comments, code tags, labels and link tags, in any order."""
        return ()

    def holds_markdown(self, fence: Fence, content: str) -> bool:
        """Whether this fence is a container, and not a code block."""
        return False

    @property
    def reads_md_as_mdx(self) -> bool:
        return False

    def anchors(self, headings: Sequence[Heading]) -> Iterable[Anchors]:
        """Gives these headings their anchors, in each way that its settings or versions allow, the usual one first."""
        return ()

    def makes_up_anchor(self, anchor: str) -> bool:
        """Whether it may give this anchor to something that has none in the page's text."""
        return False

    def labels_in(self, text: str) -> Iterable[str]:
        """Finds the labels that a file of the site defines, without parsing it."""
        return ()

    # Including a file.

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations | None:
        """Says where one of its directives looks. Gives None if that turns out to include nothing."""
        return None

    @staticmethod
    def part_of(text: str, directive: Directive) -> str | None:
        """Takes what a directive's options ask for. Gives None, or raises ValueError, if there is no such part."""
        return text

    # Addresses.

    def url_of(self, folder: str) -> str | None:
        """Says where it publishes a folder of its pages, if the settings tell."""
        if not self.url or not lies_in(self.folder, folder):
            return None
        return joined_url(self.url, quote(self.published_as(folder.removeprefix(self.folder).strip("/"))))

    @property
    def base(self) -> str:
        """Its address without the host, such as ops/manual."""
        return re.sub(r"\A\w*:?//[^/]*", "", self.url).strip("/")

    def inside(self, path: str) -> str | None:
        """Gives what a link such as /ops/db/ names inside its folder of pages. None if it may lead to another site."""
        base = self.base.split("/")
        written = path.strip("/")
        if self.is_guess or not (self.url or self.keeps_links_inside):
            return None
        # A generator that keeps links inside adds its base to them by itself.
        for start in range(len(base) + 1 if self.keeps_links_inside else 1):
            prefix = "/".join(base[start:])
            if not prefix or lies_in(prefix, written):
                return written.removeprefix(prefix)
        return None

    def published_as(self, path: str) -> str:
        """Spells a path inside the folder of pages as it stands in an address."""
        return path

    def addresses(self, page: str, front_matter: Keys) -> Iterable[str]:
        """Says where else it publishes a page such as db/failover. A / at the start stands for the site's root."""
        return ()

    def redirect(self, front_matter: Keys) -> str:
        """Gives the address to which a page only forwards its readers, or nothing."""
        return ""

    def destination(self, href: str) -> str:
        """Turns a link in its own notation, such as @site/docs/a.md, into an ordinary one."""
        return href

    def other_spellings(self, path: str) -> Iterable[str]:
        """Says what else a link's path may mean, if no file has it. The paths are percent-encoded, as in a link."""
        return ()
