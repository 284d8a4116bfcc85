"""The closed set of runbooks. Every request selects from here, or is refused."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.alert_rules import AlertRule, AlertRuleFile
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import IdKey, RunbookId, fold, nfc, written_id
from runbook_gateway.problems import Problem
from runbook_gateway.sources.git import Repository
from runbook_gateway.text import name_matches, nearest

# Globs of the services that a caller may read. None is everything.
Visibility = frozenset[str] | None
_NO_GUESSING = "Search by symptom; if nothing fits, say that there is no runbook."


class Catalog:
    def __init__(
        self,
        sources: tuple[SourceState, ...],
        alert_rule_files: tuple[AlertRuleFile, ...],
        entries: Sequence[Entry],
        rejected: Sequence[Entry],
        visibility: Visibility = None,
        whole: "Catalog | None" = None,
    ) -> None:
        self.sources, self.alert_rule_files, self.visibility = sources, alert_rule_files, visibility
        self._whole = whole
        self.entries = entries
        # Files for a service that their source may not supply. They affect no other file.
        self.rejected = rejected
        self.services: dict[str, dict[str | None, Entry]] = {}
        for entry in entries:
            service, name = entry.id.key
            self.services.setdefault(service, {}).setdefault(name, entry)

    def restricted(self, visibility: frozenset[str]) -> "Catalog":
        """The catalog as it would be if the other services did not exist."""
        names = {entry.id.service for entry in (*self.entries, *self.rejected)}
        visible = {name for name in names if name_matches(name, visibility)}
        entries, rejected = ([e for e in group if e.id.service in visible] for group in (self.entries, self.rejected))
        return Catalog(self.sources, self.alert_rule_files, entries, rejected, visibility, self)

    @property
    def whole(self) -> "Catalog":
        """The catalog that this one was restricted from. No answer may depend on what only that holds."""
        return self._whole or self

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
        return [entry for entry in (*self.entries, *self.rejected) if entry.fault]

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
            for key in {alias.key for alias in aliases_of(entry) if self.may_claim(entry, alias)}:
                claims[key].append(entry)
        return dict(claims)

    def may_claim(self, entry: Entry, alias: RunbookId) -> bool:
        """An alias is no way into another source's service."""
        members = self.services.get(alias.service)
        return not members or next(iter(members.values())).source is entry.source

    def get(self, runbook_id: RunbookId) -> Entry | None:
        """The entry with exactly this ID or alias, served or not."""
        key = runbook_id.key
        if entry := self.services.get(key[0], {}).get(key[1]):
            return entry
        claims = self.alias_claims.get(key, ())
        return claims[0] if len(claims) == 1 else None

    def named(self, runbook_id: RunbookId) -> Entry | None:
        """As `get`, but a service with only one runbook needs no name."""
        entry = self.get(runbook_id)
        if entry or runbook_id.runbook is not None:
            return entry
        members = list(self.services.get(runbook_id.service, {}).values())
        in_use = [member for member in members if not member.is_retired] or members
        return in_use[0] if len(in_use) == 1 else None

    def find(self, service: str, runbook: str | None = None) -> Entry:
        """The entry, served or not. Raises Refusal."""
        wanted = RunbookId(nfc(service), runbook)
        if entry := self.named(wanted):
            return entry
        members = self.services.get(wanted.service, {})
        names = [entry.id.runbook for entry in members.values() if entry.id.runbook and entry.is_served]
        if members and runbook is None:
            names = names or [entry.id.runbook for entry in members.values() if entry.id.runbook]
            message = "This service has several runbooks and no main one. Name one of them."
            raise Refusal("runbook_required", message, names[:100])
        if not members and self.can_see(wanted.service):
            self.refuse_if_unreachable(source for source in self.outages if wanted.service in source.reserved)
        if entry := next((entry for entry in self.rejected if entry.id.key == wanted.key), None):
            return entry
        if not members:
            raise self.unknown_service(wanted.service)
        self.refuse_if_unreachable([next(iter(members.values())).source])
        message = f"This service has no runbook of that name. List its runbooks. {_NO_GUESSING}"
        raise Refusal("unknown_runbook", message, nearest(runbook or "", names))

    def unknown_service(self, service: str) -> Refusal:
        # No hidden entry shapes the answer, so a hidden service reads like a missing one.
        self.refuse_if_unreachable(source for source in self.outages if source.settings.may_supply(service))
        # An ID or a runbook's own name, given as the service, must not read as "there is no runbook".
        name = fold(service.rpartition("/")[2])
        namesakes = [str(entry.id) for entry in self.served if entry.id.runbook and fold(entry.file_name) == name]
        if namesakes:
            message = "That is not a service. A runbook has that name: give its ID as `service` and `runbook`."
            return Refusal("unknown_service", message, namesakes[:5])
        message = f"There is no runbook for that service. {_NO_GUESSING}"
        return Refusal("unknown_service", message, nearest(service, self.served_services))

    def sources_in(self, repository: Repository) -> Iterator[SourceState]:
        """Several sources can be folders of one repository."""
        return (source for source in self.sources if source.checkout and source.checkout.repository == repository)

    def refuse_if_unreachable(self, sources: Iterable[SourceState]) -> None:
        if source := next((source for source in sources if source.outage), None):
            message = f"{self.describe_outage(source)} The runbook may exist there. Try again, or look in Git."
            raise Refusal("source_unavailable", message)

    def describe_outage(self, source: SourceState) -> str:
        # A source's name or address can give a hidden service away.
        if self.visibility is not None:
            return "A source of runbooks could not be read."
        return f"The source {source.settings.name!r} could not be read: {source.outage}."

    def require_served(self, entry: Entry) -> Entry:
        if entry.fault:
            url = entry.permalink()
            message = f"{entry.id} exists but is invalid, so it is not served. {entry.fault.at(entry.path)}"
            raise Refusal("runbook_invalid", message + (f" See {url}" if url else ""), url=url)
        if entry.is_retired:
            replacement = self.replacement(entry)
            advice = f"Use {replacement.id} instead." if replacement else "No replacement is available."
            suggestions = [str(replacement.id)] if replacement else []
            raise Refusal("runbook_retired", f"{entry.id} is retired and must not be followed. {advice}", suggestions)
        return entry

    def successor(self, entry: Entry) -> Entry | None:
        """What `replaced_by` names: in the entry's own source first, as that may have a prefix."""
        written = entry.document.meta.replaced_by
        candidates = (written_id(written, prefix) for prefix in (entry.source.settings.prefix, "") if written)
        return next(filter(None, map(self.named, candidates)), None)

    def replacement(self, entry: Entry) -> Entry | None:
        """The first successor that is not itself retired."""
        seen = {entry}
        while (successor := self.successor(entry)) and successor not in seen:
            if not successor.is_retired:
                return successor
            seen.add(entry := successor)
        return None


def aliases_of(entry: Entry) -> list[RunbookId]:
    prefix = entry.source.settings.prefix
    return [written_id(alias, prefix) for alias in entry.document.meta.aliases if not alias.startswith("/")]


def compile_catalog(sources: tuple[SourceState, ...], alert_rule_files: tuple[AlertRuleFile, ...]) -> Catalog:
    owners: dict[str, SourceState] = {}
    entries: list[Entry] = []
    rejected: list[Entry] = []
    for source in sources:
        claims: dict[IdKey, list[Entry]] = defaultdict(list)
        allowed = {name: source.settings.may_supply(name) for name in {file.id.service for file in source.files}}
        for file in source.files:
            entry = Entry(*file, source, file.document.fault)
            if problem := _unclaimable(entry, allowed[file.id.service], owners):
                rejected.append(replace(entry, fault=problem))
            else:
                claims[file.id.key].append(entry)
        for rivals in claims.values():
            entries += rivals if len(rivals) == 1 else (_duplicate(entry, rivals) for entry in rivals)
        owners = dict.fromkeys({service for service, _ in claims} | source.reserved, source) | owners
    entries.sort(key=lambda entry: entry.place)
    return Catalog(sources, alert_rule_files, entries, rejected)


def _unclaimable(entry: Entry, allowed: bool, owners: dict[str, SourceState]) -> Problem | None:
    service, kind = entry.id.service, "service-not-allowed"
    if not entry.id.is_usable:
        kind = "bad-id"
        message = (
            f"{str(entry.id)[:80]!r} cannot be an ID. Use a UTF-8 file name of ordinary length, "
            "and a `service` with no slash, leading dot or control character."
        )
    elif not allowed:
        message = f"This source's `services` setting does not allow {service!r}. Add it there, or move the file."
    elif service in owners:
        message = f"The service {service!r} belongs to an earlier source. Rename it, or give this source a `prefix`."
    else:
        return None
    return Problem(kind, entry.document.header.lines.get("service"), message)


def _duplicate(entry: Entry, rivals: list[Entry]) -> Entry:
    other = rivals[1] if entry is rivals[0] else rivals[0]
    message = f"The ID {entry.id} is also claimed by {other.path}. Rename one file, or change its `service`."
    return replace(entry, fault=Problem("duplicate-id", entry.document.header.lines.get("service"), message))
