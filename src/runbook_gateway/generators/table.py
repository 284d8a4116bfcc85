"""The list of generators, and the search for the sites in a repository."""

import posixpath
from collections.abc import Callable, Iterable, Iterator

from runbook_gateway.generators.azure_wiki import AzureWiki
from runbook_gateway.generators.docfx import DocFx
from runbook_gateway.generators.docusaurus import Docusaurus
from runbook_gateway.generators.files import Files
from runbook_gateway.generators.hugo import Hugo
from runbook_gateway.generators.jekyll import Jekyll
from runbook_gateway.generators.mdbook import MdBook
from runbook_gateway.generators.middleman import Middleman
from runbook_gateway.generators.mkdocs import MkDocs
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.sphinx import Sphinx
from runbook_gateway.generators.vitepress import VitePress
from runbook_gateway.paths import folders_up_from

# Where one folder has the settings of two, the first wins. GitHub Pages often leaves Jekyll's beside another's.
GENERATORS: tuple[type[Site], ...] = (
    MkDocs,
    Sphinx,
    MdBook,
    VitePress,
    Docusaurus,
    Hugo,
    Middleman,
    DocFx,
    Jekyll,
    AzureWiki,
)
BY_NAME = {generator.name: generator for generator in GENERATORS}
# A walk that skips hidden files must let these through, or it misses their sites.
HIDDEN_SETTINGS = tuple(name for generator in GENERATORS for name in generator.settings_files if name.startswith("."))


def sites_above(files: Files, folder: str) -> Iterator[Site]:
    """The sites that are configured in this folder or above it, the nearest first."""
    for root in folders_up_from(folder):
        for generator in GENERATORS:
            yield from _sites_at(generator, files, root)


def _sites_at(generator: type[Site], files: Files, root: str) -> Iterable[Site]:
    site = generator.at(files, root)
    return site.parts() if site else ()


def find_sites(paths: Iterable[str], read: Callable[[str], str]) -> list[Site]:
    """Every site among these files, the innermost first."""
    files = _ListedFiles(paths, read)
    sites: list[Site] = []
    for generator in GENERATORS:
        endings = tuple(f"/{name}" for name in generator.settings_files)
        settings = [f"/{path}" for path in files.everything if f"/{path}".endswith(endings)]
        roots = {path.removesuffix(end)[1:] for path in settings for end in endings if path.endswith(end)}
        sites += (site for root in sorted(roots) for site in _sites_at(generator, files, root))
    return sorted(sites, key=lambda site: -len(site.folder))


class _ListedFiles:
    def __init__(self, paths: Iterable[str], read: Callable[[str], str]) -> None:
        self._paths = set(paths)
        self._read = read
        folders = {posixpath.dirname(path) for path in self._paths}
        self.everything = self._paths.union(*map(folders_up_from, folders))

    def exists(self, path: str) -> bool:
        return path in self.everything

    def text(self, path: str) -> str:
        return self._read(path) if path in self._paths else ""
