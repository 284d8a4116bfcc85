"""MyST Markdown, as Sphinx, mystmd and Jupyter Book build it."""

import re
from typing import Self

from runbook_gateway.generators.files import Files, joined, written_out
from runbook_gateway.generators.site import Site

_SPHINX_SETTING = r"(?m)^(?:extensions|html_theme|master_doc|root_doc|source_suffix|project)\b|\b(?:sphinx|myst)"


class Sphinx(Site):
    name = "sphinx"
    title = "Sphinx"
    settings_files = ("conf.py", "myst.yml", "_toc.yml")

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        settings = files.text(settings_file)
        # Other Python programs have a conf.py too.
        if settings_file.endswith(".py") and not re.search(_SPHINX_SETTING, settings):
            return None
        return cls(root, root, written_out(settings, "html_baseurl") or "", (joined(root, "_build"),))
