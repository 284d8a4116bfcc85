"""A repository's web pages: making permalinks, and recognising links into it."""

import posixpath
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit

from runbook_gateway.ids import without_extension
from runbook_gateway.settings import ForgeKind
from runbook_gateway.sources import azure_devops

# Azure DevOps needs no setting: its addresses always tell.
_Kind = ForgeKind | Literal["azure-devops"]
_SCP_STYLE = re.compile(r"(?:[^/]*@)?([\w.-]+):(?!//)(.+)")
_KINDS: dict[str, ForgeKind] = {
    "github": "github",
    ".ghe.com": "github",
    "gitlab": "gitlab",
    "gitea": "gitea",
    "forgejo": "gitea",
    "codeberg.org": "gitea",
    "bitbucket.org": "bitbucket",
    "bitbucket": "bitbucket-server",
}
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org")
_FILE_PAGES = {
    "github": "{base}/blob/{commit}/{path}",
    "gitlab": "{base}/-/blob/{commit}/{path}",
    "gitea": "{base}/src/commit/{commit}/{path}",
    "bitbucket": "{base}/src/{commit}/{path}",
    "bitbucket-server": "{base}/browse/{path}?at={commit}",
    "azure-devops": "{base}?path=/{path}&version=GC{commit}",
}
# Forges render Markdown, so a link to lines needs the source view.
_LINES = {
    "github": "?plain=1#L{first}-L{last}",
    "gitlab": "?plain=1#L{first}-{last}",
    "gitea": "?display=source#L{first}-L{last}",
    "bitbucket": "#lines-{first}:{last}",
    "bitbucket-server": "#{first}-{last}",
    "azure-devops": "&line={first}&lineEnd={after}&lineStartColumn=1&lineEndColumn=1&lineStyle=plain&_a=contents",
}
_WIKI_PAGES = {"github": "{base}/wiki/{name}/{commit}", "gitlab": "{base}/-/wikis/{page}?version_id={commit}"}
_FILE_VIEW = re.compile(r"(?:/-)?/(?:blob|tree|edit|blame|(?:src|raw)(?:/(?:branch|commit|tag))?)/(?:refs/heads/)?")
_RAW_GITHUB_REPOSITORY = re.compile(r"^(/[^/]+/[^/]+)/")
_WIKI_VIEW = re.compile(r"(?:/-)?/wikis?/")
_BITBUCKET_SERVER_VIEW = "/browse/"
_BITBUCKET_SERVER_REMOTE = re.compile(r"(?:(?P<root>.*)/scm)?/(?P<project>[^/]+)/(?P<repository>[^/]+)")


class Located(NamedTuple):
    """A file or wiki page that a URL names."""

    # None for the default branch.
    ref: str | None
    path: str
    # False where the ref is only the URL's first segment: a branch's name can hold slashes.
    is_ref_whole: bool = True
    is_wiki_page: bool = False


@dataclass(frozen=True)
class Forge:
    # None where the host is not recognised: links into it can be read, but none is made.
    kind: _Kind | None
    base: str
    is_wiki: bool = False

    @classmethod
    def from_remote(cls, remote: str, kind: _Kind | None = None) -> "Forge | None":
        """Only the host and path are kept, so no credential can reach a link."""
        scp = _SCP_STYLE.fullmatch(remote)
        if scp:
            remote = f"ssh://{scp[1]}/{scp[2].lstrip('/')}"
        try:
            url = urlsplit(without_credentials(remote))
            port = url.port
        except ValueError:
            return None
        if not url.hostname or url.scheme == "file":
            return None

        host, path = azure_devops.standard_address(url.hostname, url.path.rstrip("/").removesuffix(".git"))
        if url.scheme in ("http", "https"):
            origin = f"{url.scheme}://{host}:{port}" if port else f"{url.scheme}://{host}"
        else:
            host = _web_host(host)
            origin = f"https://{host}"
        kind = kind or _kind_of(host, path)
        if kind == "azure-devops":
            # Its wikis are repositories like any other.
            return cls(kind, origin + path)
        if kind == "bitbucket-server":
            path = _bitbucket_server_page(path)
        return cls(kind, origin + path.removesuffix(".wiki"), is_wiki=path.endswith(".wiki"))

    def permalink(self, commit: str, path: str, lines: tuple[int, int] | None = None) -> str | None:
        if self.kind is None:
            return None
        path = quote(path, errors="replace")
        if self.is_wiki:
            return self._wiki_permalink(commit, path)
        url = _FILE_PAGES[self.kind].format(base=self.base, commit=commit, path=path)
        if lines is None:
            return url
        first, last = lines
        return url + _LINES[self.kind].format(first=first, last=last, after=last + 1)

    def _wiki_permalink(self, commit: str, path: str) -> str | None:
        template = _WIKI_PAGES.get(self.kind or "")
        page = without_extension(path)
        if template is None or page == path:
            return None
        return template.format(base=self.base, commit=commit, page=page, name=posixpath.basename(page))

    def locate(self, url: SplitResult) -> Located | None:
        """None unless this is a link to a file of this repository."""
        own = urlsplit(self.base)
        own_path = unquote(own.path)
        host, path = _standard_address(url)
        if host != own.hostname:
            return None
        if self.kind == "azure-devops":
            return _locate_in_azure_devops(url, path, own_path)
        if not path.lower().startswith(own_path.lower() + "/"):
            return None
        rest = path[len(own_path) :]
        if self.is_wiki:
            view = _WIKI_VIEW.match(rest)
            return Located(None, rest[view.end() :], is_wiki_page=True) if view else None
        if rest.startswith(_BITBUCKET_SERVER_VIEW):
            return Located(None, rest.removeprefix(_BITBUCKET_SERVER_VIEW))
        view = _FILE_VIEW.match(rest)
        if view is None:
            return None
        ref, _, path = rest[view.end() :].partition("/")
        return Located(ref, path, is_ref_whole=False)


def _web_host(ssh_host: str) -> str:
    """SSH has hosts of its own, and users' aliases such as github.com-work."""
    for host in _PUBLIC_HOSTS:
        if re.fullmatch(rf"((alt)?ssh\.)?{host}(-[\w-]+)?", ssh_host):
            return host
    return ssh_host


def _kind_of(host: str, path: str) -> _Kind | None:
    if "/_git/" in path:
        return "azure-devops"
    # A name without a dot is an alias from the user's SSH settings, and no web address.
    if "." not in host:
        return None
    return next((kind for hint, kind in _KINDS.items() if hint in host), None)


def _bitbucket_server_page(remote_path: str) -> str:
    names = _BITBUCKET_SERVER_REMOTE.fullmatch(remote_path)
    if names is None:
        return remote_path
    return f"{names['root'] or ''}/projects/{names['project'].upper()}/repos/{names['repository']}"


def _standard_address(url: SplitResult) -> tuple[str, str]:
    host = (url.hostname or "").removeprefix("www.")
    path = unquote(url.path)
    if host == "raw.githubusercontent.com":
        return "github.com", _RAW_GITHUB_REPOSITORY.sub(r"\1/raw/", path)
    return azure_devops.standard_address(host, path)


def _locate_in_azure_devops(url: SplitResult, path: str, own_path: str) -> Located | None:
    file = azure_devops.file_in(url)
    if file and path.lower().rstrip("/") == own_path.lower():
        return Located(azure_devops.ref_in(url), file)
    page = azure_devops.wiki_page_in(url, path, own_path)
    return Located(None, page, is_wiki_page=True) if page else None


def is_file_page(url: SplitResult) -> bool:
    """Whether a URL looks like a file's page on any forge."""
    return bool(_FILE_VIEW.search(url.path) or azure_devops.file_in(url))


def without_credentials(text: str) -> str:
    """Drop the user name, password and query from every URL in `text`."""
    without_users = re.sub(r"://[^\s]*@", "://", text)
    return re.sub(r"(://[^\s?]*)\?[^\s']*", r"\1", without_users)
