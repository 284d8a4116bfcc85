"""Where each site generator looks for an included file."""

import posixpath
import unicodedata
from collections.abc import Iterator
from typing import Any

from runbook_gateway import plain_yaml
from runbook_gateway.documents.directives import Directive
from runbook_gateway.ids import nfc
from runbook_gateway.sources.trees import Tree

_MAX_CONFIG_BYTES = 1024 * 1024
_PARTIAL_ENDINGS = (".html.md.erb", ".md.erb", ".html.md", ".md", ".html.erb", ".erb", "")
# Under any folder above the page, since the site's root is not known.
_SITE_FOLDERS = {
    "snippet": ("",),
    "tag": ("_includes", "", "includes", "snippets"),
    "partial": ("", "partials"),
    "import": ("",),
    "shortcode": ("", "content", "includes", "content/includes", "static", "assets", "examples", "shared"),
}


class IncludePaths:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._snippet_bases: dict[str, list[str]] = {}

    def candidates(self, directive: Directive, holder: str) -> Iterator[str]:
        """Likeliest first, for a directive in the file `holder`."""
        here = posixpath.dirname(holder)
        written = directive.path.removeprefix("@site").removeprefix("~")
        is_relative = written.startswith(("./", "../")) and directive.syntax != "snippet"
        for base in [here] if is_relative else self._bases(directive, here):
            for name in _names(directive, written.lstrip("/")):
                path = posixpath.normpath(posixpath.join(base, name))
                yield path
                if not path.isascii():
                    # A Mac writes accents in a file's name in another form than editors do in its text.
                    yield from (nfc(path), unicodedata.normalize("NFD", path))

    def _bases(self, directive: Directive, here: str) -> Iterator[str]:
        folders = _upwards(here)
        if directive.syntax == "snippet":
            # MkDocs starts from its project and never from the page, so a file beside the page must not win.
            for folder in folders:
                yield from self._mkdocs_bases(folder)
            folders.reverse()
        elif directive.path.startswith(("/", "@site")):
            folders.reverse()
        for folder in folders:
            for name in _SITE_FOLDERS[directive.syntax]:
                yield posixpath.join(folder, name)

    def _mkdocs_bases(self, folder: str) -> list[str]:
        if folder not in self._snippet_bases:
            self._snippet_bases[folder] = []
            file = self._tree.file(posixpath.join(folder, "mkdocs.yml"))
            file = file or self._tree.file(posixpath.join(folder, "mkdocs.yaml"))
            if file:
                data = next(self._tree.read([file], _MAX_CONFIG_BYTES))
                bases = _base_paths(data) if isinstance(data, bytes) else []
                self._snippet_bases[folder] = [posixpath.join(folder, base) for base in bases or [""]]
        return self._snippet_bases[folder]


def _upwards(folder: str) -> list[str]:
    folders = [folder]
    while folders[-1]:
        folders.append(posixpath.dirname(folders[-1]))
    return folders


def _names(directive: Directive, written: str) -> list[str]:
    folder, name = posixpath.split(written)
    if directive.syntax == "partial":
        stems = [posixpath.join(folder, "_" + name), written]
        return [stem + ending for stem in stems for ending in _PARTIAL_ENDINGS]
    if directive.syntax == "shortcode" and "." not in name:
        return [f"{written}.md", f"{written}/index.md", f"{written}/_index.md"]
    return [written]


def _base_paths(mkdocs_config: bytes) -> list[str]:
    """The `base_path` of pymdownx.snippets. Extensions are a list of one-key mappings, or one mapping."""
    try:
        [config] = plain_yaml.load_all(mkdocs_config.decode("utf-8-sig"))
    except ValueError:
        return []
    extensions: Any = config.get("markdown_extensions") if isinstance(config, dict) else None
    for extension in extensions if isinstance(extensions, list) else [extensions]:
        options = extension.get("pymdownx.snippets") if isinstance(extension, dict) else None
        given = options.get("base_path") if isinstance(options, dict) else None
        if given:
            bases = [base for base in (given if isinstance(given, list) else [given]) if isinstance(base, str)]
            # A tag such as !relative $config_dir names a folder that is tried anyway.
            return [base for base in bases if not base.startswith(("!", "/"))]
    return []
