"""A repository's web pages: making permalinks, and recognising links into it."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, quote, unquote, urlsplit

from runbook_gateway.ids import without_extension
from runbook_gateway.settings import ForgeKind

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
}
# Forges render Markdown, so a link to lines needs the source view.
_LINES = {
    "github": "?plain=1#L{}-L{}",
    "gitlab": "?plain=1#L{}-{}",
    "gitea": "?display=source#L{}-L{}",
    "bitbucket": "#lines-{}:{}",
    "bitbucket-server": "#{}-{}",
}
_WIKI_PAGES = {"github": "{base}/wiki/{name}/{commit}", "gitlab": "{base}/-/wikis/{page}?version_id={commit}"}
_FILE_VIEW = re.compile(r"(?:/-)?/(?:blob|tree|edit|blame|(?:src|raw)(?:/(?:branch|commit|tag))?)/(?:refs/heads/)?")


@dataclass(frozen=True)
class Forge:
    # None where the host is not recognised: links into it can be read, but none is made.
    kind: ForgeKind | None
    base: str
    is_wiki: bool = False

    @classmethod
    def from_remote(cls, remote: str, kind: ForgeKind | None = None) -> "Forge | None":
        """Only the host and path are kept, so no credential can reach a link."""
        if scp := _SCP_STYLE.fullmatch(remote):
            remote = f"ssh://{scp[1]}/{scp[2].lstrip('/')}"
        try:
            parts = urlsplit(without_credentials(remote))
            host, port = parts.hostname, parts.port
        except ValueError:
            return None
        if not host or parts.scheme == "file":
            return None
        if parts.scheme in ("http", "https"):
            origin = f"{parts.scheme}://{host}" + (f":{port}" if port else "")
        else:
            # SSH has hosts of its own, and users' aliases such as github.com-work.
            pattern = r"((alt)?ssh\.)?{}(-[\w-]+)?"
            host = next((name for name in _PUBLIC_HOSTS if re.fullmatch(pattern.format(name), host)), host)
            origin = f"https://{host}"
        if "." in host:
            kind = kind or next((found for hint, found in _KINDS.items() if hint in host), None)
        path = parts.path.rstrip("/").removesuffix(".git")
        if kind == "bitbucket-server" and (names := re.fullmatch(r"(?:(.*)/scm)?/([^/]+)/([^/]+)", path)):
            path = f"{names[1] or ''}/projects/{names[2].upper()}/repos/{names[3]}"
        return cls(kind, origin + path.removesuffix(".wiki"), path.endswith(".wiki"))

    def permalink(self, commit: str, path: str, lines: tuple[int, int] | None = None) -> str | None:
        template = (_WIKI_PAGES if self.is_wiki else _FILE_PAGES).get(self.kind or "")
        path = quote(path, errors="replace")
        page = without_extension(path)
        if template is None or (self.is_wiki and page == path):
            return None
        url = template.format(base=self.base, commit=commit, path=path, page=page, name=posixpath.basename(page))
        return url + _LINES[self.kind].format(*lines) if lines and self.kind and not self.is_wiki else url

    def locate(self, url: SplitResult) -> tuple[str | None, str] | None:
        """For a link to a file here: its first path segment as the ref, and the rest as the path."""
        own = urlsplit(self.base)
        host, path = (url.hostname or "").removeprefix("www."), unquote(url.path)
        if host == "raw.githubusercontent.com":
            host, path = "github.com", re.sub(r"^(/[^/]+/[^/]+)/", r"\1/raw/", path)
        if host != own.hostname or not path.lower().startswith(own.path.lower() + "/"):
            return None
        rest = path[len(own.path) :]
        if page := re.match(r"(?:/-)?/wikis?/" if self.is_wiki else r"/browse/", rest):
            return None, rest[page.end() :]
        if not self.is_wiki and (view := _FILE_VIEW.match(rest)):
            ref, _, path = rest[view.end() :].partition("/")
            return ref, path
        return None


def is_file_page(url: SplitResult) -> bool:
    """Whether a URL looks like a file's page on any forge."""
    return bool(_FILE_VIEW.search(url.path))


def without_credentials(text: str) -> str:
    """Drop the user name, password and query from every URL in `text`."""
    return re.sub(r"(://[^\s?]*)\?[^\s']*", r"\1", re.sub(r"://[^\s]*@", "://", text))
