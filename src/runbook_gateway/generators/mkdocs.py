"""MkDocs."""

import re
from collections.abc import Iterator, Sequence
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, Numbering, in_ascii, numbered, slug
from runbook_gateway.generators.files import Files, joined, settings_in, text_setting
from runbook_gateway.generators.site import Site


class MkDocs(Site):
    name = "mkdocs"
    title = "MkDocs"
    settings_files = ("mkdocs.yml", "mkdocs.yaml")

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        settings = settings_in(files, settings_file)
        return cls(root, joined(root, text_setting(settings, "docs_dir") or "docs"), text_setting(settings, "site_url"))

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, _anchor, Numbering([""], separator="_"))
        # The slugs of pymdown-extensions keep accents.
        yield numbered(headings, lambda heading: slug(heading.title), Numbering(separator="_"))


def _anchor(heading: Heading) -> str:
    words = re.sub(r"[^\w\s-]", "", in_ascii(heading.title)).strip().lower()
    return re.sub(r"[-\s]+", "-", words)
