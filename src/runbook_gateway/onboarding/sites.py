"""Docs sites: which folder each generator publishes, and where."""

import posixpath
import re
import tomllib
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from pydantic import ValidationError

from runbook_gateway import plain_yaml
from runbook_gateway.loopback import is_loopback
from runbook_gateway.onboarding.inventory import Inventory
from runbook_gateway.onboarding.page_kinds import is_sample
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.trees import relative_to

# Docusaurus publishes 02-db as db, and Jekyll publishes the collection _runbooks as runbooks.
_DROPPED_PREFIXES = {"Docusaurus": re.compile(r"(?<![^/])\d+[-_.]+(?=[^\d/])"), "Jekyll": re.compile(r"\A_")}


class Site(NamedTuple):
    generator: str
    # The folder of its pages, and the address of that folder. Empty if the settings don't say.
    folder: str
    url: str
    copies: tuple[str, ...] = ()

    def url_of(self, folder: str) -> str | None:
        inside = relative_to(self.folder, folder)
        if inside is None or not _is_public_address(self.url):
            return None
        if self.generator in _DROPPED_PREFIXES:
            inside = _DROPPED_PREFIXES[self.generator].sub("", inside)
        return _joined_url(self.url, quote(inside))


def find_sites(inventory: Inventory) -> list[Site]:
    """The innermost first."""
    sites = []
    for path in inventory.files:
        for settings_file, read_site in _READERS.items():
            found = settings_file.search(path)
            if found and not is_sample(path):
                site = read_site(inventory, path, path[: found.start()])
                if site:
                    sites.append(site)
    return sorted(sites, key=lambda site: (-len(site.folder), not site.url))


def _mkdocs(inventory: Inventory, path: str, home: str) -> Site:
    settings = _settings(inventory, path)
    return Site("MkDocs", _folder(home, settings.get("docs_dir", "docs")), settings.get("site_url", ""))


def _hugo(inventory: Inventory, path: str, home: str) -> Site | None:
    settings = _settings(inventory, path)
    # Many other programs have a config.toml.
    if "baseurl" not in settings and "hugo" not in posixpath.basename(path):
        return None
    folder = _folder(home, settings.get("contentdir", "content"))
    url = settings.get("baseurl", "")
    language = settings.get("defaultcontentlanguage", "en")
    if any(file.startswith(f"{folder}/{language}/") for file in inventory.pages):
        folder = _folder(folder, language)
    if settings.get("defaultcontentlanguageinsubdir", "").lower() == "true":
        url = _joined_url(url, language)
    return Site("Hugo", folder, url)


def _docusaurus(inventory: Inventory, path: str, home: str) -> Site:
    """Its settings are a program, so only values that are written out can be known."""
    script = re.sub(r"(?m)^\s*(//|/?\*).*", "", inventory.text(path))
    options = re.search(r"\bdocs:\s*\{((?:[^{}]|\{[^{}]*\})*)", script)
    docs_options = options[1] if options else ""
    folder = _folder(home, _written_out(docs_options, "path") or "docs")
    base = _written_out(script, "baseUrl")
    if base is None:
        return Site("Docusaurus", folder, "")
    route = _written_out(docs_options, "routeBasePath") or "docs"
    return Site("Docusaurus", folder, _joined_url(_written_out(script, "url") or "", base, route))


def _written_out(script: str, key: str) -> str | None:
    """The first value of that key, if it is a plain string."""
    found = re.search(rf"""\b{key}["']?\s*:\s*(?:["'`]([^"'`$\n]*)["'`])?""", script)
    return found[1] if found else None


def _middleman(inventory: Inventory, path: str, home: str) -> Site:
    host = _settings(inventory, path).get("host", "")
    if host and "://" not in host:
        host = f"https://{host}"
    return Site("Middleman", _folder(home, "source"), host)


def _jekyll(inventory: Inventory, path: str, home: str) -> Site:
    settings = _settings(inventory, path)
    folder = _folder(home, settings.get("source", ""))
    host = settings.get("url", "")
    # GitHub Pages keeps a site's own domain in this file.
    domain_file = _folder(folder, "CNAME")
    if not host and domain_file in inventory.files:
        host = f"https://{inventory.text(domain_file).strip()}"
    return Site("Jekyll", folder, _joined_url(host, settings.get("baseurl", "")))


def _settings(inventory: Inventory, path: str) -> dict[str, str]:
    """The top-level values that are text, by lower-cased key, since Hugo's have no fixed case."""
    text = inventory.text(path)
    try:
        documents: list[Any] = [tomllib.loads(text)] if path.endswith(".toml") else plain_yaml.load_all(text)
    except ValueError:
        return {}
    if not documents or not isinstance(documents[0], dict):
        return {}
    return {key.lower(): str(value) for key, value in documents[0].items() if isinstance(value, str | bool)}


def _folder(home: str, inside: str) -> str:
    folder = posixpath.normpath(posixpath.join(home, inside))
    return "" if folder == "." else folder


def _joined_url(*parts: str) -> str:
    return "/".join(part.strip("/") for part in parts if part.strip("/"))


def _is_public_address(url: str) -> bool:
    try:
        SourceSettings(path=".", site_url=url)
    except ValidationError:
        return False
    return not is_loopback(urlsplit(url).hostname or "")


def _file_named(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^/])(?:{pattern})\Z")


# Each reader is given the settings file, and the site's own folder.
_READERS: dict[re.Pattern[str], Callable[[Inventory, str, str], Site | None]] = {
    _file_named(r"mkdocs\.ya?ml"): _mkdocs,
    _file_named(r"(?:config/_default/)?(?:hugo|config)\.(?:toml|ya?ml|json)"): _hugo,
    _file_named(r"docusaurus\.config\.[cm]?[jt]s"): _docusaurus,
    _file_named(r"config/tech-docs\.yml"): _middleman,
    _file_named(r"_config\.ya?ml"): _jekyll,
}
