"""The wiki of Azure DevOps."""

import posixpath
from typing import Self

from runbook_gateway.generators.files import Files, folders_up_from, joined
from runbook_gateway.generators.site import Site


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
