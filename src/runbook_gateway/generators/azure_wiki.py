"""The wiki of Azure DevOps."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Self
from urllib.parse import quote, unquote

from runbook_gateway.generators.anchors import Anchors, Heading, on_forge
from runbook_gateway.generators.files import Files
from runbook_gateway.generators.site import Keys, Site
from runbook_gateway.paths import folders_up_from, joined


class AzureWiki(Site):
    name = "azure-wiki"
    title = "an Azure DevOps wiki"
    settings_files = (".order",)

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        # Each folder of a wiki may have such a file, so the outermost one is the root.
        above = folders_up_from(posixpath.dirname(root)) if root else ()
        if any(files.exists(joined(folder, ".order")) for folder in above):
            return None
        return cls(root, root)

    def addresses(self, page: str, front_matter: Keys) -> Iterator[str]:
        # It percent-encodes the names of its files.
        yield unquote(page)

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield on_forge(headings, lambda title: title.lower().replace(" ", "-"))

    def other_spellings(self, path: str) -> Iterator[str]:
        # So ./Fail%2Dover.md leads to the file of that very name.
        if "%" in path:
            yield quote(path)
