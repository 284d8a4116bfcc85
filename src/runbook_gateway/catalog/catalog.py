"""The closed set of runbooks. Every request selects from here, or is refused."""

import fnmatch
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from runbook_gateway.catalog.file_owners import FileOwners, Owners
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.alerts.rules import AlertRule, AlertRuleFile
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import IdKey, RunbookId, fold, is_site_path, nfc, written_id
from runbook_gateway.sources.git import Repository
from runbook_gateway.text import name_matches, nearest

# Globs of the services that a caller may read. None is everything.
Visibility = frozenset[str] | None
_NAMES_SUGGESTED = 100
_NO_GUESSING = "Search by symptom; if nothing fits, say that there is no runbook."


class Catalog:
    def __init__(
        self,
        sources: tuple[SourceState, ...],
        alert_rule_files: tuple[AlertRuleFile, ...],
        entries: Sequence[Entry],
        rejected: Sequence[Entry],
        at_reviewed_branches: Callable[[], "Catalog | None"] = lambda: None,
    ) -> None:
        """`entries` are in the order of lists."""
        self.sources = sources
        self.alert_rule_files = alert_rule_files
        self.entries = entries
        # Files that may not have the ID which they claim. They affect no other file.
        self.rejected = rejected
        # The catalog as the reviewed branches have it, or None if that is this one. Loaded at the first call.
        self.at_reviewed_branches = at_reviewed_branches
        self.visibility: Visibility = None
        self._whole: Catalog | None = None
        self.services: dict[str, dict[str | None, Entry]] = {}
        self._by_service: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            service, name = entry.id.key
            self.services.setdefault(service, {}).setdefault(name, entry)
            self._by_service[service].append(entry)

    def restricted(self, visibility: frozenset[str]) -> "Catalog":
        """The catalog as it would be if the other services did not exist."""
        visible = set()
        for pattern in visibility:
            visible.update(fnmatch.filter(self.services, pattern))
        entries = [entry for service in sorted(visible) for entry in self._by_service[service]]
        rejected = [entry for entry in self.rejected if name_matches(entry.id.service, visibility)]

        def at_reviewed_branches() -> Catalog | None:
            reviewed = self.at_reviewed_branches()
            return reviewed.restricted(visibility) if reviewed else None

        catalog = Catalog(self.sources, self.alert_rule_files, entries, rejected, at_reviewed_branches)
        catalog.visibility = visibility
        catalog._whole = self
        return catalog

    @property
    def whole(self) -> "Catalog":
        """The catalog that this one was restricted from. No answer may depend on what only that holds."""
        return self._whole or self

    @cached_property
    def file_owners(self) -> FileOwners:
        if self._whole:
            return self._whole.file_owners
        return FileOwners(self.sources, [*self.entries, *self.rejected])

    def can_see_file(self, conditions: list[Owners]) -> bool:
        return all(any(map(self.can_see, owners)) for owners in conditions)

    def can_see(self, service: str) -> bool:
        return self.visibility is None or name_matches(service, self.visibility)

    @cached_property
    def listed(self) -> list[Entry]:
        return sorted([*self.entries, *self.rejected], key=lambda entry: entry.place)

    @cached_property
    def served(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_served]

    @cached_property
    def invalid(self) -> list[Entry]:
        return [entry for entry in (*self.entries, *self.rejected) if entry.fault and not entry.is_unsupported]

    @cached_property
    def unsupported(self) -> list[Entry]:
        """Pages in formats that are not read. They may well be runbooks."""
        return [entry for entry in self.entries if entry.is_unsupported]

    @cached_property
    def served_services(self) -> list[str]:
        return sorted({entry.id.service for entry in self.served})

    @cached_property
    def outages(self) -> list[SourceState]:
        return [source for source in self.sources if source.outage]

    @cached_property
    def alert_rules(self) -> dict[str, list[AlertRule]]:
        """Alert rules by their folded name."""
        found = defaultdict(list)
        for file in self.alert_rule_files:
            for rule in file.rules:
                found[fold(rule.name)].append(rule)
        return dict(found)

    @cached_property
    def alias_claims(self) -> dict[IdKey, list[Entry]]:
        claims: dict[IdKey, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            if entry.document.meta.aliases:
                keys = {alias.key for alias in aliases_of(entry) if self.may_claim(entry, alias)}
                for key in keys:
                    claims[key].append(entry)
        return dict(claims)

    def may_claim(self, entry: Entry, alias: RunbookId) -> bool:
        """An alias is no way into another source's service."""
        owner = self._source_of(alias.service)
        if owner:
            return owner is entry.source
        earlier = self.sources[: self.sources.index(entry.source)]
        return not any(source.outage and source.reserves(alias.service) for source in earlier)

    def _source_of(self, service: str) -> SourceState | None:
        for member in self.services.get(service, {}).values():
            return member.source
        return None

    def get(self, runbook_id: RunbookId) -> Entry | None:
        """The entry with exactly this ID or alias, served or not."""
        service, name = key = runbook_id.key
        entry = self.services.get(service, {}).get(name)
        if entry and not entry.is_unsupported:
            return entry
        claims = self.alias_claims.get(key, ())
        return claims[0] if len(claims) == 1 else entry

    def named(self, runbook_id: RunbookId) -> Entry | None:
        """As `get`, but a service with only one runbook needs no name."""
        entry = self.get(runbook_id)
        if runbook_id.runbook is not None or (entry and not entry.is_unsupported):
            return entry
        members = list(self.services.get(runbook_id.service, {}).values())
        readable = [member for member in members if not member.is_unsupported]
        in_use = [member for member in readable if not member.is_retired]
        choices = in_use or readable or members
        return choices[0] if len(choices) == 1 else entry

    def find(self, service: str, runbook: str | None = None) -> Entry:
        """The entry, served or not. Raises Refusal."""
        wanted = RunbookId(nfc(service), runbook)
        entry = self.named(wanted)
        if entry:
            return entry
        source = self._source_of(wanted.service)
        if source and runbook is None:
            message = "This service has several runbooks and no main one. Name one of them."
            raise Refusal("runbook_required", message, self._runbook_names(wanted.service)[:_NAMES_SUGGESTED])
        if source is None and self.can_see(wanted.service):
            self.refuse_if_unreachable(source for source in self.outages if source.reserves(wanted.service))
        for entry in self.rejected:
            if entry.id.key == wanted.key:
                return entry
        if source is None:
            raise self.unknown_service(wanted.service)
        self.refuse_if_unreachable([source])
        message = f"This service has no runbook of that name. List its runbooks. {_NO_GUESSING}"
        raise Refusal("unknown_runbook", message, nearest(runbook or "", self._runbook_names(wanted.service)))

    def _runbook_names(self, service: str) -> list[str]:
        """Of those that are served or, if none is, of all."""
        members = list(self.services[service].values())
        served = [entry for entry in members if entry.is_served]
        return [entry.id.runbook for entry in served or members if entry.id.runbook]

    def unknown_service(self, service: str) -> Refusal:
        # No hidden entry shapes the answer, so a hidden service reads like a missing one.
        self.refuse_if_unreachable(source for source in self.outages if source.settings.may_supply(service))
        # An ID or a runbook's own name, given as the service, must not read as "there is no runbook".
        name = fold(service.rpartition("/")[2])
        candidates = (*self.served, *self.unsupported)
        namesakes = [str(entry.id) for entry in candidates if entry.id.runbook and fold(entry.file_name) == name]
        if namesakes:
            message = "That is not a service. A runbook has that name: give its ID as `service` and `runbook`."
            return Refusal("unknown_service", message, namesakes[:5])
        message = f"There is no runbook for that service. {_NO_GUESSING}"
        return Refusal("unknown_service", message, nearest(service, self.served_services))

    def sources_in(self, repository: Repository) -> Iterator[SourceState]:
        """Several sources can be folders of one repository."""
        return (source for source in self.sources if source.checkout and source.checkout.repository == repository)

    def refuse_if_unreachable(self, sources: Iterable[SourceState]) -> None:
        for source in sources:
            if source.outage:
                message = f"{self.describe_outage(source)} The runbook may exist there. Try again, or look in Git."
                raise Refusal("source_unavailable", message)

    def describe_outage(self, source: SourceState) -> str:
        # A source's name or address can give a hidden service away.
        if self.visibility is not None:
            return "A source of runbooks could not be read."
        return f"The source {source.settings.name!r} could not be read: {source.outage}."

    def require_served(self, entry: Entry) -> Entry:
        if entry.fault:
            verdict = "is not served" if entry.is_unsupported else "is invalid, so it is not served"
            message = f"{entry.id} exists but {verdict}. {entry.fault.at(entry.path)}"
            url = entry.permalink()
            if url:
                message += f" See {url}"
            raise Refusal("runbook_invalid", message, url=url)
        if entry.is_retired:
            message = f"{entry.id} is retired and must not be followed."
            replacement = self.replacement(entry)
            if replacement is None:
                raise Refusal("runbook_retired", f"{message} No replacement is available.")
            raise Refusal("runbook_retired", f"{message} Use {replacement.id} instead.", [str(replacement.id)])
        return entry

    def successor(self, entry: Entry) -> Entry | None:
        """What `replaced_by` names: in the entry's own source first, as that may have a prefix."""
        written = entry.document.meta.replaced_by
        if not written:
            return None
        return self.named(written_id(written, entry.source.settings.prefix)) or self.named(written_id(written))

    def replacement(self, entry: Entry) -> Entry | None:
        """The first successor that is not itself retired."""
        seen = {entry}
        successor = self.successor(entry)
        while successor and successor not in seen:
            if not successor.is_retired:
                return successor
            seen.add(successor)
            successor = self.successor(successor)
        return None


def aliases_of(entry: Entry) -> list[RunbookId]:
    prefix = entry.source.settings.prefix
    return [written_id(alias, prefix) for alias in entry.document.meta.aliases if not is_site_path(alias)]
