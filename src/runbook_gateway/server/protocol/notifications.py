"""Telling clients what a reload changed, as far as each may know."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import anyio
import mcp_types as types
from mcp.server.subscriptions import (
    SUBSCRIPTION_ID_META_KEY,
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
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.runtime.snapshot import Snapshot
from runbook_gateway.server.request_record import Context
from runbook_gateway.tools.access import Caller
from runbook_gateway.tools.including import included_texts, includes_of
from runbook_gateway.tools.view import CallerView

MAX_STREAMS_PER_CALLER = 100
MAX_URIS_PER_CALLER = 2000
_MAX_STREAMS_PER_AUDIENCE = 10_000


class Watched(NamedTuple):
    # As the client spelled it.
    uri: str
    # None if it is not a runbook's URI.
    runbook_id: RunbookId | None

    @classmethod
    def at(cls, uri: str) -> "Watched":
        try:
            arguments = parse_uri(uri)
        except Refusal:
            return cls(uri, None)
        return cls(uri, RunbookId(arguments["service"], arguments["runbook"] or None))


class Audience:
    """The clients that share one view. A change to a hidden service makes no event for them."""

    def __init__(self) -> None:
        self.bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self.bus, max_subscriptions=_MAX_STREAMS_PER_AUDIENCE)
        self.listeners = 0
        # With how many subscriptions each has.
        self.watched: Counter[Watched] = Counter()

    async def publish(self, events: list[ServerEvent]) -> None:
        for event in events:
            await self.bus.publish(event)


def refuse_too_many_uris(count: int) -> None:
    if count > MAX_URIS_PER_CALLER:
        message = f"A caller may subscribe to at most {MAX_URIS_PER_CALLER} resources, over all their streams."
        raise Refusal("invalid_arguments", message)


class Notifier:
    def __init__(self, runtime: Runtime) -> None:
        self._loop = asyncio.get_running_loop()
        self._audiences: dict[Visibility, Audience] = {}
        # By the caller's ID.
        self._streams_held: Counter[str] = Counter()
        self._uris_held: Counter[str] = Counter()
        runtime.listeners.append(self._announce)

    @contextmanager
    def joining(self, visibility: Visibility) -> Iterator[Audience]:
        """An audience costs each reload a comparison, so it lasts only while somebody listens."""
        if visibility not in self._audiences:
            self._audiences[visibility] = Audience()
        audience = self._audiences[visibility]
        audience.listeners += 1
        try:
            yield audience
        finally:
            audience.listeners -= 1
            if audience.listeners == 0:
                del self._audiences[visibility]

    async def listen(
        self, caller: Caller, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """One stream, until the client leaves, its token expires or the server stops."""
        uris = set(params.notifications.resource_subscriptions or ())
        with self._within_limits(caller, len(uris)), self.joining(caller.readable) as audience:
            watched = Counter(Watched.at(uri) for uri in uris)
            audience.watched += watched
            try:
                with anyio.move_on_after(caller.expires_at - time.time()):
                    return await audience.listen(context, params)
            finally:
                audience.watched -= watched
        return types.SubscriptionsListenResult(_meta={SUBSCRIPTION_ID_META_KEY: context.request_id})

    @contextmanager
    def _within_limits(self, caller: Caller, uris: int) -> Iterator[None]:
        if self._streams_held[caller.id] >= MAX_STREAMS_PER_CALLER:
            message = f"A caller may hold at most {MAX_STREAMS_PER_CALLER} subscription streams. Close one first."
            raise Refusal("invalid_arguments", message)
        refuse_too_many_uris(self._uris_held[caller.id] + uris)
        self._streams_held[caller.id] += 1
        self._uris_held[caller.id] += uris
        try:
            yield
        finally:
            self._streams_held[caller.id] -= 1
            self._uris_held[caller.id] -= uris
            if self._streams_held[caller.id] == 0:
                del self._streams_held[caller.id]
                del self._uris_held[caller.id]

    def close(self) -> None:
        for audience in self._audiences.values():
            audience.listen.close()

    def _announce(self, old: Snapshot, new: Snapshot) -> None:
        """Runs on the thread that reloads, so it copies what the event loop may change."""
        for visibility, audience in self._audiences.copy().items():
            events = list(_events(old.view(visibility), new.view(visibility), list(audience.watched)))
            if events and not self._loop.is_closed():
                asyncio.run_coroutine_threadsafe(audience.publish(events), self._loop)


def _events(before: CallerView, after: CallerView, watched: list[Watched]) -> Iterator[ServerEvent]:
    if before.catalog.served_services != after.catalog.served_services:
        yield ToolsListChanged()
    if _lists_differ(before.catalog, after.catalog):
        yield ResourcesListChanged()
    for uri, runbook_id in watched:
        if runbook_id and _state(before, runbook_id) != _state(after, runbook_id):
            yield ResourceUpdated(uri=uri)


def _lists_differ(before: Catalog, after: Catalog) -> bool:
    """Whether resources/list would give another answer."""
    if len(before.served) != len(after.served):
        return True
    for old, new in zip(before.served, after.served, strict=True):
        if old.id != new.id:
            return True
        if old.document is new.document:
            continue
        if old.title != new.title or old.document.meta.summary != new.document.meta.summary:
            return True
    return False


def _state(view: CallerView, runbook_id: RunbookId) -> object:
    """All that a subscriber to this runbook is told of, when it changes."""
    entry = view.catalog.named(runbook_id)
    if entry is None:
        return None
    includes = included_texts(entry.id, includes_of(view, entry, None, entry.document))
    return entry.id, entry.document.digest, entry.is_served, entry.uncommitted, includes
