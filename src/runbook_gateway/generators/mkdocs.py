"""MkDocs."""

from typing import Self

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
