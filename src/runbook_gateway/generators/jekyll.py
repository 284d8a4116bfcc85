"""Jekyll, which also builds GitHub Pages."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered, slug
from runbook_gateway.generators.files import Files, joined_url, settings_in, text_setting, texts_setting
from runbook_gateway.generators.liquid import LiquidTag, liquid_tags
from runbook_gateway.generators.marks import CodeTag, Directive, Mark, Tag
from runbook_gateway.generators.page import Page
from runbook_gateway.generators.parts import is_surely_text_file
from runbook_gateway.generators.site import Keys, Locations, Origin, Site
from runbook_gateway.paths import joined

# Each starts a link at the site's root.
_BASE = r"(?:\{\{-? *site\.url *-?\}\})?\{\{-? *site\.(?:baseurl|url|github\.url) *-?\}\}"
_URL_FILTER = (
    r"""\{\{-? *["'](?P<path>[^"'{}\n]{1,500})["'] *\| *(?:relative_url|absolute_url|prepend: *site\.baseurl) *-?\}\}"""
)


@dataclass(frozen=True)
class Jekyll(Site):
    name = "jekyll"
    title = "Jekyll"
    settings_files = ("_config.yml", "_config.yaml")
    has_lazy_fences = True
    signs_of_includes = (r"\{%-?\s*+include",)

    include_folder: str = "_includes"

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        # With a table of contents beside them, they are the settings of a Jupyter Book.
        if files.exists(joined(root, "_toc.yml")):
            return None
        settings = settings_in(files, settings_file)
        folder = joined(root, text_setting(settings, "source"))
        # GitHub Pages keeps a site's own domain in this file.
        domain = files.text(joined(folder, "CNAME")).strip()
        host = text_setting(settings, "url") or (domain and f"https://{domain}")
        url = joined_url(host, text_setting(settings, "baseurl"))
        includes = text_setting(settings, "includes_dir") or "_includes"
        copies = tuple(joined(folder, name) for name in ("_site", includes, "_layouts"))
        return cls(root, folder, url, copies, include_folder=includes)

    def published_as(self, path: str) -> str:
        # The collection _runbooks is published as runbooks.
        return path.removeprefix("_")

    def redirect(self, front_matter: Keys) -> str:
        return text_setting(front_matter, "redirect_to")

    def addresses(self, page: str, front_matter: Keys) -> Iterator[str]:
        yield self.published_as(page)
        folder = posixpath.dirname(self.published_as(page))
        yield from (joined(folder, name) for name in texts_setting(front_matter, "slug"))
        for key in ("permalink", "redirect_from"):
            yield from (f"/{address}" for address in texts_setting(front_matter, key))

    def marks(self, page: Page) -> Iterator[Mark]:
        highlight = None
        for tag in liquid_tags(page):
            if not isinstance(tag, LiquidTag):
                yield tag
            elif tag.name in ("include", "include_cached", "include_relative"):
                yield from self._include(tag, page)
            elif page.is_in_code(tag.start) and not highlight:
                continue
            elif tag.name == "highlight":
                highlight = tag
            elif tag.name == "endhighlight" and highlight:
                language = highlight.arguments.partition(" ")[0]
                yield CodeTag(highlight.start, tag.end, highlight.end, tag.start, language)
                highlight = None
            elif tag.name == "link" and "{" not in tag.arguments:
                # It names a file, so that the build fails if that is missing.
                yield Tag(tag.start, tag.end, target="/" + tag.arguments.strip("\"'/"), lookup="root")
        for found in page.find(_BASE, "site."):
            if not page.is_in_code(found.start()):
                yield Tag(*found.span(), target="", lookup="root")
        for found in page.find(_URL_FILTER, "{{"):
            if not page.is_in_code(found.start()):
                yield Tag(*found.span(), target="/" + found["path"].lstrip("/"), lookup="root")

    def _include(self, tag: LiquidTag, page: Page) -> Iterator[Directive]:
        path = re.match(r"""[^\s"'{}]+(?!\S)""", tag.arguments)
        if path:
            form = "relative" if tag.name == "include_relative" else "include"
            # A runbook about another program may show its templates in code.
            may_be_example = self.is_guess and page.is_in_code_block(tag.start)
            is_certain = is_surely_text_file(path[0]) and not may_be_example
            yield Directive(self.name, form, path[0], tag.start, tag.end, is_certain=is_certain, nests_in_scripts=True)

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        if directive.form == "relative":
            return Locations([joined(origin.page_folder, directive.path)])
        return Locations([joined(self.folder, self.include_folder, directive.path)])

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, lambda heading: slug(heading.title))
        # It goes by the Markdown as typed where a heading holds HTML.
        yield numbered(headings, lambda heading: slug(heading.typed))
