"""Azure DevOps addresses, which name a file in the query string and a repository in several ways."""

import re
from urllib.parse import SplitResult, parse_qs, unquote

HOST = "dev.azure.com"
_SSH_HOST = re.compile(r"(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)(?:-[\w-]+)?")
_SSH_PATH = re.compile(r"/v3/(?P<project>[^/]+/[^/]+)/(?P<repository>[^/]+)")
_OLD_HOST = re.compile(r"(?P<organisation>[\w-]+)\.visualstudio\.com")
# A repository named after its project needs no project in its address.
_SHORT_PATH = re.compile(r"/(?P<organisation>[^/]+)/_git/(?P<repository>[^/]+)")
_WIKI_PATH = re.compile(r"(?P<project>.*)/_wiki/wikis/[^/]+(?:/\d+/(?P<page>[^/]+))?/?")
_BRANCH_PREFIX = "GB"


def standard_address(host: str, path: str) -> tuple[str, str]:
    """The host and path as dev.azure.com spells them. Those of any other service come back as they are."""
    ssh = _SSH_PATH.fullmatch(path)
    if ssh and _SSH_HOST.fullmatch(host):
        return HOST, f"/{ssh['project']}/_git/{ssh['repository']}"
    old = _OLD_HOST.fullmatch(host)
    if old:
        host = HOST
        path = f"/{old['organisation']}{path.removeprefix('/DefaultCollection')}"
    short = _SHORT_PATH.fullmatch(path)
    if short and host == HOST:
        path = f"/{short['organisation']}/{short['repository']}/_git/{short['repository']}"
    return host, path


def parameter(url: SplitResult, name: str) -> str | None:
    values = parse_qs(url.query).get(name)
    return values[0] if values else None


def file_in(url: SplitResult) -> str | None:
    return parameter(url, "path") if "/_git/" in url.path else None


def ref_in(url: SplitResult) -> str | None:
    """A branch's name. A commit or a tag keeps its prefix, GC or GT, and so is never taken for the main branch."""
    version = parameter(url, "version")
    return version and version.removeprefix(_BRANCH_PREFIX)


def wiki_page_in(url: SplitResult, path: str, repository_path: str) -> str | None:
    """The page, if this is a link into a wiki of the repository's project."""
    wiki = _WIKI_PATH.fullmatch(path)
    if wiki is None or not repository_path.lower().startswith(wiki["project"].lower() + "/_git/"):
        return None
    return parameter(url, "pagePath") or (wiki["page"] and unquote(wiki["page"]))
