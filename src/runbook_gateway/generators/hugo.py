"""Hugo."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered, with_smart_dashes
from runbook_gateway.generators.files import Files, joined_url, setting, settings_in, text_setting, texts_setting
from runbook_gateway.generators.marks import CodeTag, Directive, Mark, Tag
from runbook_gateway.generators.page import Page
from runbook_gateway.generators.parts import is_surely_text_file, may_be_text_file
from runbook_gateway.generators.site import Keys, Locations, Origin, Site
from runbook_gateway.paths import joined, lies_in

_SHORTCODE = r"\{\{[<%]\s*+(?P<slash>/)?\s*+(?P<name>\w[\w/-]{0,80}+)(?P<arguments>[^{}]{0,1000}?)/?[>%]\}\}"
_ESCAPED = r"(\{\{[<%])/\*((?:[^*{]++|\*(?!/)|\{(?!\{[<%]))*+)\*/([>%]\}\})"
_ARGUMENT = r"""(?:(?P<key>\w+)=)?(?:"(?P<quoted>[^"]*)"|`(?P<raw>[^`]*)`|'(?P<single>[^']*)'|(?P<bare>\S+))"""
_FILE_KEYS = (None, "file", "filename", "path", "src", "source", "page")
# Their argument is a destination or a caption, even when it looks like a file.
_NOT_INCLUDING = r"ref$|link|button|card|figure|image|img|tab|details|expand|collaps|download|attach|^param$"
_SURELY_INCLUDING = r"include|readfile|read-file|insert|import|embed|snippet|code.?sample"
# A template with one of these may read a file in a way that cannot be followed here.
_MAY_READ_A_FILE = r"partial|getCSV|getJSON|[rR]esources\.|[rR]eadDir"
# Where themes' shortcodes are known to look, under the site's root.
_USUAL_FOLDERS = ("content", "", "includes", "content/includes", "static", "assets", "examples", "shared")


@dataclass(frozen=True)
class Hugo(Site):
    name = "hugo"
    title = "Hugo"
    settings_files = tuple(
        f"{folder}{stem}.{extension}"
        for folder in ("", "config/_default/")
        for stem in ("hugo", "config")
        for extension in ("toml", "yaml", "yml", "json")
    )
    signs_of_includes = (r"\{\{[<%]",)

    themes: tuple[str, ...] = ()
    # Other folders that it mounts among its content, each with its place there.
    mounts: tuple[tuple[str, str], ...] = ()

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        settings = settings_in(files, settings_file)
        is_named_for_hugo = posixpath.basename(settings_file).startswith("hugo") or "config/_default/" in settings_file
        content = joined(root, text_setting(settings, "contentDir") or "content")
        has_hugos_keys = any(setting(settings, key) is not None for key in ("baseURL", "contentDir", "theme"))
        has_hugos_folders = any(files.exists(joined(root, name)) for name in ("layouts", "archetypes", "themes"))
        # Many other programs have a config.toml, and some of them a baseURL in it.
        if not is_named_for_hugo and not (files.exists(content) and (has_hugos_keys or has_hugos_folders)):
            return None
        # The root of config/_default/hugo.toml is two folders up.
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
        copies = (joined(root, "archetypes"), joined(root, "themes"), *translations)
        themes = tuple(texts_setting(settings, "theme"))
        return cls(root, folder, url, copies, themes=themes, mounts=tuple(_content_mounts(settings, root, folder)))

    def parts(self) -> Iterator[Self]:
        yield self
        for folder, place in self.mounts:
            yield replace(self, folder=folder, url=self.url and joined_url(self.url, place), mounts=())

    def addresses(self, page: str, front_matter: Keys) -> Iterator[str]:
        yield from (joined(posixpath.dirname(page), slug) for slug in texts_setting(front_matter, "slug"))
        yield from (f"/{url}" for url in texts_setting(front_matter, "url"))

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, lambda heading: _anchor(with_smart_dashes(heading.title)))
        yield numbered(headings, lambda heading: _anchor(heading.title))
        # Older versions go by the Markdown as typed, a link's address included.
        yield numbered(headings, lambda heading: _anchor(heading.typed))

    def marks(self, page: Page) -> Iterator[Mark]:
        for found in page.find(_ESCAPED, "/*"):
            yield Tag(*found.span(), shows="".join(found.groups()))
        opening = None
        for found in page.find(_SHORTCODE, "{{"):
            name = found["name"]
            if found["slash"] and opening and opening["name"] == name:
                yield _paired(opening, found)
                opening = None
            elif name in ("highlight", "comment") and not found["slash"] and not page.is_in_code(found.start()):
                opening = found
            else:
                yield from self._shortcode(found, page)

    def _shortcode(self, found: re.Match[str], page: Page) -> Iterator[Mark]:
        name = found["name"].lower()
        paths = [value for key, value in _arguments(found) if key in _FILE_KEYS and value]
        is_sure = re.search(_SURELY_INCLUDING, name) is not None
        if paths and name in ("ref", "relref") and not page.is_in_code(found.start()):
            yield Tag(*found.span(), target=paths[0], lookup="name")
            return
        if is_sure or not re.search(_NOT_INCLUDING, name):
            # Only its template can tell whether a bare word names a file.
            words = paths if is_sure or self.is_known else ()
            for path in [*filter(may_be_text_file, paths), *(word for word in words if " " not in word)][:1]:
                is_certain = is_surely_text_file(path) and (is_sure or "/" in path or path.endswith(f".{name}"))
                yield Directive(self.name, found["name"], path, *found.span(), is_certain=is_certain)
                return
        if page.is_in_code_block(found.start()) and page.stands_alone(*found.span()):
            yield Tag(*found.span())

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations | None:
        """A shortcode may do anything, so its template is searched for the way in which it reads a file."""
        template = self._template(directive.form, files)
        folders = self._folders_read_by(template, directive.path, origin.page_folder)
        is_guess = not folders
        if is_guess:
            may_read_a_file = not template or re.search(_MAY_READ_A_FILE, template)
            is_file = may_be_text_file(directive.path) or re.search(_SURELY_INCLUDING, directive.form.lower())
            if not may_read_a_file or not is_file:
                return None
            folders = self._usual_folders(directive.path, origin.page_folder)
        names = _names(template, directive.path)
        return Locations([joined(folder, name) for name in names for folder in folders], is_guess)

    def _usual_folders(self, path: str, page_folder: str) -> list[str]:
        if path.startswith(("./", "../")):
            return [page_folder]
        under_root = [joined(self.root, folder) for folder in _USUAL_FOLDERS]
        return [self.folder, *under_root, joined(self.folder, "includes"), page_folder]

    def _template(self, shortcode: str, files: Files) -> str:
        if self.is_guess:
            return ""
        for home in (self.root, *(joined(self.root, "themes", theme) for theme in self.themes)):
            for name in ("shortcodes/{}.html", "_shortcodes/{}.html", "shortcodes/{}.md", "_shortcodes/{}.md"):
                template = files.text(joined(home, "layouts", name.format(shortcode)))
                if template:
                    return template
        return ""

    def _folders_read_by(self, template: str, path: str, page_folder: str) -> list[str]:
        folders = []
        if re.search(r"File\.Dir|Page\.Dir|\.Resources\.Get|Page\.GetPage", template) and not path.startswith("/"):
            folders.append(page_folder)
        if re.search(r"[rR]eadFile", template):
            folders += [self.root, self.folder, joined(self.root, "content")]
        if "GetPage" in template:
            folders += [self.folder, page_folder]
        if re.search(r"\bresources\.Get", template):
            folders.append(joined(self.root, "assets"))
        return folders


def _anchor(title: str) -> str:
    """It is GitHub's, but without combining marks, and with any white space as a hyphen."""
    spaced = re.sub(r"\s", "-", title.strip().lower())
    return "".join(c for c in spaced if c in "-_" or c.isalpha() or c.isdecimal()) or "heading"


def _content_mounts(settings: dict[str, Any], root: str, content: str) -> Iterator[tuple[str, str]]:
    mounts = setting(settings, "module", "mounts")
    for mount in mounts if isinstance(mounts, list) else ():
        folder = joined(root, text_setting(mount, "source"))
        kind, _, place = text_setting(mount, "target").partition("/")
        if kind == "content" and not lies_in(folder, content) and not lies_in(content, folder):
            yield folder, place


def _arguments(shortcode: re.Match[str]) -> Iterator[tuple[str | None, str]]:
    for found in re.finditer(_ARGUMENT, shortcode["arguments"]):
        yield found["key"], found["quoted"] or found["raw"] or found["single"] or found["bare"] or ""


def _paired(opening: re.Match[str], closing: re.Match[str]) -> Mark:
    if opening["name"] == "comment":
        return Tag(opening.start(), closing.end())
    languages = [value for key, value in _arguments(opening) if key in (None, "lang", "language", "type")]
    return CodeTag(opening.start(), closing.end(), opening.end(), closing.start(), "".join(languages[:1]))


def _names(template: str, path: str) -> list[str]:
    """Gives the file's possible names. A template may put the path into another, as with "steps/%s.md" or "steps/"."""
    names = []
    for pattern in re.findall(r'printf +"((?:[\w./-]|%[sv]){3,200})"', template):
        # Any earlier blanks are for such things as the content folder or the language.
        *before, after = re.split("%[sv]", pattern)
        if before:
            names.append(before[-1] + path.lstrip("/") + after)
    names += [joined(folder, path) for folder in re.findall(r'(?:path\.Join|print|add) +"([\w./-]+)"', template)]
    names.append(path)
    if not posixpath.splitext(path)[1]:
        # A page is named without its extension.
        names += [f"{name}{ending}" for name in names for ending in (".md", "/index.md", "/_index.md")]
    return names
