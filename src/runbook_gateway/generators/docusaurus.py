"""Docusaurus."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered, slug
from runbook_gateway.generators.files import Files, joined, joined_url, without_comments, written_out
from runbook_gateway.generators.site import FrontMatterText, Site

# It drops the 01- of 01-failover, but not the start of a date or a version.
_NUMBER_PREFIX = r"(?<![^/])\d++(?![-_.]\d)[-_.]++(?=[^/])"


class Docusaurus(Site):
    name = "docusaurus"
    title = "Docusaurus"
    settings_files = tuple(f"docusaurus.config.{extension}" for extension in ("js", "ts", "mjs", "cjs", "mts"))

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        script = without_comments(files.text(settings_file))
        options = re.search(r"\bdocs:\s*\{((?:[^{}]|\{[^{}]*\})*)", script)
        docs_options = options[1] if options else ""
        base = written_out(script, "baseUrl")
        route = written_out(docs_options, "routeBasePath") or "docs"
        url = "" if base is None else joined_url(written_out(script, "url") or "", base, route)
        folder = joined(root, written_out(docs_options, "path") or "docs")
        return cls(root, folder, url, (joined(root, "versioned_docs"), joined(root, "i18n")))

    def published_as(self, path: str) -> str:
        return re.sub(_NUMBER_PREFIX, "", path)

    def addresses(self, page: str, front_matter: FrontMatterText) -> Iterator[str]:
        if front_matter("slug").startswith("/"):
            yield front_matter("slug")
        # Its settings may keep the numbers.
        for path in (page, self.published_as(page)):
            yield path
            folder, name = posixpath.split(path)
            # It takes db/db.md for the index of db.
            if name == posixpath.basename(folder):
                yield folder
            for chosen in filter(None, map(front_matter, ("slug", "id"))):
                yield joined(posixpath.join(folder, chosen))

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, lambda heading: slug(heading.title))
