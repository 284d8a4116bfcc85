"""Jekyll, which also builds GitHub Pages."""

from collections.abc import Iterator
from typing import Self

from runbook_gateway.generators.files import Files, joined, joined_url, settings_in, text_setting
from runbook_gateway.generators.site import FrontMatterText, Site


class Jekyll(Site):
    name = "jekyll"
    title = "Jekyll"
    settings_files = ("_config.yml", "_config.yaml")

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
        copies = tuple(joined(folder, name) for name in ("_site", "_includes", "_layouts"))
        return cls(root, folder, joined_url(host, text_setting(settings, "baseurl")), copies)

    def published_as(self, path: str) -> str:
        # The collection _runbooks is published as runbooks.
        return path.removeprefix("_")

    def addresses(self, page: str, front_matter: FrontMatterText) -> Iterator[str]:
        if front_matter("permalink"):
            yield "/" + front_matter("permalink")
