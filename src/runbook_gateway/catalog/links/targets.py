"""A link taken apart, and where it was found to lead."""

import re
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.ids import nfc
from runbook_gateway.paths import lies_in
from runbook_gateway.sources import azure_devops
from runbook_gateway.text import without_hidden_text

_LINE_ANCHOR = re.compile(r"L\d+(C\d+)?(-L?\d+(C\d+)?)?|lines-[\d:]+")
# A browser's "link to highlight".
_TEXT_FRAGMENT = ":~:"


@dataclass(frozen=True)
class Target:
    source: SourceState | None
    # The path in the source's tree that the link names, where it names one.
    path: str | None
    entry: Entry | None
    anchor: str | None
    # False where the link may work although nothing here matches: another branch, or a site's own route.
    must_exist: bool = True
    # Why the link is worth a look though it is not surely broken, as the end of a sentence about it.
    doubt: str | None = None
    # Where to look for `path`, if the link does not say which source it is in.
    possible_sources: tuple[SourceState, ...] = ()
    # The label or the address on its own site that it may name. No runbook has it, though another page may.
    label: str | None = None
    address: str | None = None

    @property
    def exists(self) -> bool:
        """Whether it leads to a runbook, or to a file or folder at `path`."""
        if self.entry:
            return True
        if self.path is None or not lies_in("", self.path):
            return False
        sources = (self.source,) if self.source else self.possible_sources
        return any(source.tree and source.tree.exists(self.path) for source in sources)


@dataclass(frozen=True)
class Address:
    url: SplitResult
    # Both decoded.
    path: str
    anchor: str | None

    @classmethod
    def parse(cls, href: str) -> "Address | None":
        try:
            url = urlsplit(href.strip())
        except ValueError:
            return None
        anchor = unquote(url.fragment).partition(_TEXT_FRAGMENT)[0]
        if not anchor and url.query:
            anchor = azure_devops.parameter(url, "anchor") or ""
        if _LINE_ANCHOR.fullmatch(anchor) or "{{" in anchor:
            anchor = ""
        # Percent-encoding can spell hidden characters, and an anchor is shown to the assistant.
        return cls(url, nfc(unquote(url.path)), without_hidden_text(nfc(anchor)) or None)

    @property
    def is_url(self) -> bool:
        return bool(self.url.scheme or self.url.netloc)
