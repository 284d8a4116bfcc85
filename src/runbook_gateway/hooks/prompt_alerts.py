"""Which alerts in a prompt get their runbook. Nobody asked for it, so the bar is higher than the tool's."""

from runbook_gateway.catalog.alerts.lookups import Lookup, look_up
from runbook_gateway.catalog.alerts.router import Match
from runbook_gateway.documents.alerts.alert import MAX_BYTES
from runbook_gateway.documents.alerts.names import words_of
from runbook_gateway.tools.view import CallerView


def alerts_with_runbooks(prompt: str, view: CallerView) -> list[Lookup]:
    """Gives the firing alerts first. Of a very long prompt, only the start is read."""
    text = prompt.strip().encode(errors="replace")[:MAX_BYTES].decode(errors="ignore")
    lookups = look_up(text, None, {}, view.alerts).done
    return [lookup for lookup in lookups if lookup.served and _is_named(lookup)]


def _is_named(lookup: Lookup) -> bool:
    if lookup.is_by_link:
        return True
    if lookup.alert.found_by == "whole_text":
        return _is_more_than_a_word(lookup.alert.name or "", lookup.served[0])
    if lookup.is_certain or lookup.alert.found_by == "declared":
        return True
    return lookup.alert.found_by == "camel_case" and not all(map(_is_detail_of_another_alert, lookup.served))


def _is_detail_of_another_alert(match: Match) -> bool:
    """A heading `### ConfigMap`, deep in BadResource.md, names a kind of thing and not an alert."""
    is_deep = match.matched_by == "heading" and match.section is not None and match.section.level > 2
    return is_deep and _has_inner_capital(match.entry.file_name)


def _has_inner_capital(name: str) -> bool:
    return any(map(str.isupper, name[1:]))


def _is_more_than_a_word(prompt: str, match: Match) -> bool:
    """A prompt of "deploy" or "next steps" is no alert, even if a file or a heading has that name."""
    if match.matched_by not in ("file_name", "heading"):
        return True
    has_inner_capital = _has_inner_capital(prompt)
    has_several_words = len(words_of(prompt)) > 1
    if match.matched_by == "heading":
        return " " not in prompt and (has_inner_capital or has_several_words)
    is_spelt_as_its_file = prompt == match.entry.file_name and not prompt.islower()
    return has_inner_capital or has_several_words or is_spelt_as_its_file
