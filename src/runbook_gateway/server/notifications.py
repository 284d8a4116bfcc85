"""Telling clients what a reload changed, as far as each may know."""

import asyncio
from collections import Counter
from collections.abc import Iterator

from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    ResourcesListChanged,
    ResourceUpdated,
    ServerEvent,
    ToolsListChanged,
)

from runbook_gateway.catalog.catalog import Catalog, Visibility
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import RunbookId, parse_uri
from runbook_gateway.runtime.runtime import Runtime, Snapshot


class Audience:
    """The clients that share one view. A change to a hidden service makes no event for them."""

    def __init__(self) -> None:
        self.bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self.bus)
        # How many subscriptions each URI has, spelled as the clients spelled it.
        self.uris: Counter[str] = Counter()


class Notifier:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._audiences: dict[Visibility, Audience] = {}

    def audience(self, visibility: Visibility) -> Audience:
        if not self._audiences:
            loop = asyncio.get_running_loop()
            self._runtime.listeners.append(lambda old, new: self._announce(loop, old, new))
        if visibility not in self._audiences:
            self._audiences[visibility] = Audience()
        return self._audiences[visibility]

    def close(self) -> None:
        for audience in self._audiences.values():
            audience.listen.close()

    def _announce(self, loop: asyncio.AbstractEventLoop, old: Snapshot, new: Snapshot) -> None:
        for visibility, audience in list(self._audiences.items()):
            for event in _events(old.view(visibility).catalog, new.view(visibility).catalog, list(audience.uris)):
                if not loop.is_closed():
                    asyncio.run_coroutine_threadsafe(audience.bus.publish(event), loop)


def _events(old: Catalog, new: Catalog, uris: list[str]) -> Iterator[ServerEvent]:
    if old.served_services != new.served_services:
        yield ToolsListChanged()
    before, after = ({entry.id: entry.document for entry in catalog.served} for catalog in (old, new))
    if before.keys() != after.keys() or any(
        (was.title, was.meta.summary) != (now.title, now.meta.summary)
        for runbook_id, now in after.items()
        if (was := before[runbook_id]) is not now
    ):
        yield ResourcesListChanged()
    for uri in uris:
        if _state(old, uri) != _state(new, uri):
            yield ResourceUpdated(uri=uri)


def _state(catalog: Catalog, uri: str) -> object:
    try:
        arguments = parse_uri(uri)
    except Refusal:
        return None
    entry = catalog.named(RunbookId(arguments["service"], arguments["runbook"] or None))
    return entry and (entry.id, entry.document.digest, entry.is_served, entry.uncommitted)
