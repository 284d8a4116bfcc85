"""VitePress."""

from typing import Self

from runbook_gateway.generators.files import Files, joined, joined_url, without_comments, written_out
from runbook_gateway.generators.site import Site

_CONFIGS = [f"{stem}.{extension}" for stem in ("config", "config/index") for extension in ("mts", "ts", "mjs", "js")]


class VitePress(Site):
    name = "vitepress"
    title = "VitePress"
    settings_files = (".vitepress",)

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        script = without_comments(
            next(filter(None, (files.text(joined(settings_file, name)) for name in _CONFIGS)), "")
        )
        url = joined_url(written_out(script, "hostname") or "")
        base = joined_url(written_out(script, "base") or "")
        # The sitemap's address should end with the base, but often leaves it out.
        if not url.endswith(base):
            url = joined_url(url, base)
        return cls(root, joined(root, written_out(script, "srcDir") or ""), url)
