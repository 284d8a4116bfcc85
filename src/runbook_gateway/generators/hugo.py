"""Hugo."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered
from runbook_gateway.generators.files import Files, joined, joined_url, setting, settings_in, text_setting
from runbook_gateway.generators.site import FrontMatterText, Site


class Hugo(Site):
    name = "hugo"
    title = "Hugo"
    settings_files = tuple(
        f"{folder}{stem}.{extension}"
        for folder in ("", "config/_default/")
        for stem in ("hugo", "config")
        for extension in ("toml", "yaml", "yml", "json")
    )

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        settings = settings_in(files, settings_file)
        is_named_for_hugo = posixpath.basename(settings_file).startswith("hugo") or "config/_default/" in settings_file
        # Many other programs have a config.toml, and some of them a baseURL in it.
        content = joined(root, text_setting(settings, "contentDir") or "content")
        has_hugos_keys = any(setting(settings, key) is not None for key in ("baseURL", "contentDir", "theme"))
        if not is_named_for_hugo and not (has_hugos_keys and files.exists(content)):
            return None
        if posixpath.basename(root) == "_default":
            return None

        language = text_setting(settings, "defaultContentLanguage") or "en"
        languages = setting(settings, "languages")
        folders = {}
        for code in [language, *(languages if isinstance(languages, dict) else ())]:
            own = text_setting(languages, code, "contentDir")
            folders[code] = joined(root, own) if own else joined(content, code)
        folder = folders[language] if files.exists(folders[language]) else content
        translations = [path for code, path in folders.items() if code != language and path != folder]
        url = text_setting(settings, "baseURL")
        if url and text_setting(settings, "defaultContentLanguageInSubdir").lower() == "true":
            url = joined_url(url, language)
        return cls(root, folder, url, (joined(root, "archetypes"), joined(root, "themes"), *translations))

    def addresses(self, page: str, front_matter: FrontMatterText) -> Iterator[str]:
        if front_matter("slug"):
            yield joined(posixpath.dirname(page), front_matter("slug"))
        if front_matter("url"):
            yield "/" + front_matter("url")

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, lambda heading: _anchor(heading.title))
        # Older versions go by the Markdown as typed, a link's address included.
        yield numbered(headings, lambda heading: _anchor(heading.typed))


def _anchor(title: str) -> str:
    """It is GitHub's, but without combining marks, and with any white space as a hyphen."""
    spaced = re.sub(r"\s", "-", title.strip().lower())
    return "".join(c for c in spaced if c in "-_" or c.isalpha() or c.isdecimal()) or "heading"
