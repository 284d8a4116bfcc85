"""mdBook."""

from typing import Self

from runbook_gateway.generators.files import Files, joined, settings_in, text_setting
from runbook_gateway.generators.site import Site


class MdBook(Site):
    name = "mdbook"
    title = "mdBook"
    settings_files = ("book.toml",)

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        settings = settings_in(files, settings_file)
        folder = joined(root, text_setting(settings, "book", "src") or "src")
        return cls(root, folder, text_setting(settings, "output", "html", "site-url"))
