"""Docusaurus."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered, slug
from runbook_gateway.generators.files import (
    Files,
    joined_url,
    setting,
    settings_in,
    text_setting,
    texts_setting,
    without_comments,
    written_out,
)
from runbook_gateway.generators.marks import CodeTag, Directive, Mark, Rewrite, Tag
from runbook_gateway.generators.page import MARGIN, Fence, Page
from runbook_gateway.generators.site import Keys, Locations, Origin, Site
from runbook_gateway.generators.tags import MDX_COMMENT
from runbook_gateway.paths import joined

# It drops the 01- of 01-failover, but not the start of a date or a version.
_NUMBER_PREFIX = r"(?<![^/])\d++(?![-_.]\d)[-_.]++(?=[^/])"
_IMPORT = r"""(?m)^import +(?P<name>\w+)[^\n"']{0,200} from +["'](?P<path>[^"'\n]{1,500})["'];?"""
_RAW_LOADER = r"\A!*raw-loader!|\?raw\Z"
_USE = r"<(?P<component>\w++)[^<>]{0,500}+>|\{ *+(?P<value>\w++) *+\}"
_MAGIC_COMMENT = rf"{MARGIN}(?P<all>[^\w\s]{{1,4}}+ *+highlight-(?:next-line|start|end)[^\w\n]*+)(?!.)"
_CODE_COMPONENT = r"(?P<opening><CodeBlock\b[^<>]{0,500}+(?<!/)>)|</CodeBlock>"


@dataclass(frozen=True)
class Docusaurus(Site):
    name = "docusaurus"
    title = "Docusaurus"
    settings_files = tuple(f"docusaurus.config.{extension}" for extension in ("js", "ts", "mjs", "cjs", "mts"))
    signs_of_includes = (r"\nimport .*(?:\.md|raw)",)
    page_endings = (".mdx",)
    keeps_links_inside = True

    # From version 3 a .md page has no indented code either, unless the settings say otherwise.
    has_only_mdx: bool = False

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        script = without_comments(files.text(settings_file))
        options = re.search(r"\bdocs:\s*\{((?:[^{}]|\{[^{}]*\})*)", script)
        docs_options = options[1] if options else ""
        base = written_out(script, "baseUrl")
        route = written_out(docs_options, "routeBasePath") or "docs"
        url = "" if base is None else joined_url(written_out(script, "url") or "", base, route)
        folder = joined(root, written_out(docs_options, "path") or "docs")
        copies = (joined(root, "versioned_docs"), joined(root, "i18n"))
        version = setting(settings_in(files, joined(root, "package.json")), "dependencies", "@docusaurus/core")
        has_only_mdx = not re.match(r"\D*2\.", str(version)) and written_out(script, "format") not in ("md", "detect")
        return cls(root, folder, url, copies, has_only_mdx=has_only_mdx)

    def published_as(self, path: str) -> str:
        return re.sub(_NUMBER_PREFIX, "", path)

    def addresses(self, page: str, front_matter: Keys) -> Iterator[str]:
        if text_setting(front_matter, "slug").startswith("/"):
            yield text_setting(front_matter, "slug")
        # Its settings may keep the numbers.
        for path in (page, self.published_as(page)):
            yield path
            folder, name = posixpath.split(path)
            # It takes db/db.md for the index of db.
            if name == posixpath.basename(folder):
                yield folder
            for chosen in texts_setting(front_matter, "slug") + texts_setting(front_matter, "id"):
                yield joined(posixpath.join(folder, chosen))

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, lambda heading: slug(heading.title))

    def marks(self, page: Page) -> Iterator[Mark]:
        for found in page.find(MDX_COMMENT, "{/*"):
            # After a heading, {/* #undo */} is its ID.
            if not page.is_in_code(found.start()) and not re.fullmatch(r"\{/\* *#\S+ *\*/\}", found[0]):
                yield Tag(*found.span())
        yield from self._imports(page)
        yield from _code_components(page)
        for found in page.lines(_MAGIC_COMMENT, " highlight-"):
            if page.is_in_code_block(found.start("all")):
                yield Tag(*found.span("all"))
        for fence in page.fences if page.has("mdx-code-block") else ():
            if fence.info == "mdx-code-block":
                yield Rewrite(fence.start, fence.content_start - 1)
                yield Rewrite(fence.content_end, fence.end)

    def _imports(self, page: Page) -> Iterator[Directive]:
        """An imported file stands wherever its name is used, and so nowhere if it is never used."""
        imported = {}
        for found in page.find(_IMPORT, "import "):
            is_text = re.search(_RAW_LOADER, found["path"]) or found["path"].endswith((".md", ".mdx"))
            if is_text and not page.is_in_code(found.start()):
                imported[found["name"]] = found["path"]
        if not imported:
            return
        for use in re.finditer(_USE, page.text):
            # A file's text may be handed to a component, as in <Code code={script} />.
            names = [use["component"], *re.findall(r"\{ *(\w+) *\}", use[0])]
            for written in [imported[name] for name in names if name in imported][:1]:
                if page.is_in_code(use.start()):
                    continue
                path = re.sub(_RAW_LOADER, "", written)
                language = None if path == written else ""
                span = use.span()
                yield Directive(self.name, "import", path, *span, language=language, keeps_own_links=True)

    def holds_markdown(self, fence: Fence, content: str) -> bool:
        return fence.info == "mdx-code-block"

    @property
    def reads_md_as_mdx(self) -> bool:
        return self.has_only_mdx

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        if directive.path.startswith("."):
            return Locations([joined(origin.folder, directive.path)])
        return Locations([joined(self.root, re.sub(r"\A(?:@site|~)/", "", directive.path))])

    def destination(self, href: str) -> str:
        if href.startswith("@site/"):
            return "/" + joined(self.root, href.removeprefix("@site/"))
        return href


def _code_components(page: Page) -> Iterator[CodeTag]:
    opening = None
    for found in page.find(_CODE_COMPONENT, "<CodeBlock"):
        if found["opening"]:
            opening = None if page.is_in_code(found.start()) else found
        elif opening:
            start, end = opening.end(), found.start()
            # The code is usually a JavaScript string, as in {`ls`}.
            string = re.compile(r"(?s)\s*+\{\s*+`(.*)`\s*+\}\s*+").fullmatch(page.text, start, end)
            language = re.search(r"""language[=-]["']?([\w+-]+)""", opening[0])
            code = string.span(1) if string else (start, end)
            yield CodeTag(opening.start(), found.end(), *code, language[1] if language else "")
            opening = None
