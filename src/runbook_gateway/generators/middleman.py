"""Middleman, with or without the GOV.UK template for technical documentation."""

from typing import Self

from runbook_gateway.generators.files import Files, joined, settings_in, text_setting
from runbook_gateway.generators.site import Site

_TEMPLATE_SETTINGS = "config/tech-docs.yml"


class Middleman(Site):
    name = "middleman"
    title = "Middleman"
    settings_files = (_TEMPLATE_SETTINGS, "config.rb")

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        folder = joined(root, "source")
        # Other Ruby programs have a config.rb too.
        if not files.exists(folder):
            return None
        host = text_setting(settings_in(files, joined(root, _TEMPLATE_SETTINGS)), "host")
        return cls(root, folder, f"https://{host}" if host and "://" not in host else host)
