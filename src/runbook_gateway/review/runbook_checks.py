"""Checks of one runbook's own text and front matter."""

import re
from collections.abc import Iterator
from datetime import date

from runbook_gateway.catalog.catalog import Catalog, aliases_of
from runbook_gateway.catalog.includes import flattened, within
from runbook_gateway.catalog.links.resolver import LinkResolver
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.commands.suspicious import suspicious_commands
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.header import standard_key
from runbook_gateway.documents.markdown.outline import Section, slug
from runbook_gateway.ids import written_id
from runbook_gateway.problems import Problem
from runbook_gateway.review.findings import Finding, finding
from runbook_gateway.settings import Policy

_PLACEHOLDER = re.compile(
    r"^[*_\[( ]*+(?:(?:TODO|TBD|FIXME)\b|(?i:todo|tbd|wip|xxx|coming soon|to be (?:written|done))\W*$)"
    r"|: (?:TODO|TBD)\W*$",
    re.MULTILINE,
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|\{/\*.*?(?:\*/\}|\Z)", re.DOTALL)
_PLACEHOLDER_HINTS = ("todo", "tbd", "fixme", "wip", "xxx", "coming soon", "to be written", "to be done")


def front_matter_findings(entry: Entry, catalog: Catalog, links: LinkResolver, policy: Policy) -> Iterator[Finding]:
    """All that needs no parsing of the body."""
    document = entry.document
    problems = list(document.problems)
    if entry.fault and entry.fault not in problems:
        problems.insert(0, entry.fault)
    problems += document.header.near_misses()
    problems += _replacement(entry, catalog)
    problems += _aliases(entry, catalog, links)
    if entry.is_served:
        problems += _policy(entry, policy)
        yield from _overdue_review(entry, policy)
    # Two credentials on one line are one finding.
    for problem in dict.fromkeys(problems):
        yield finding(entry.path, problem)


def _overdue_review(entry: Entry, policy: Policy) -> Iterator[Finding]:
    header = entry.document.header
    due = header.review_due(policy.review_every)
    if due and due < date.today():
        key = "stale_after" if due == header.stale_after else "last_reviewed"
        message = f"Its review was due on {due}. Check the steps, then update the date."
        yield finding(entry.path, Problem("review-overdue", header.lines.get(key), message), "")


def body_findings(entry: Entry, policy: Policy) -> Iterator[Finding]:
    document = entry.document
    if document.meta.status == "retired" or not document.body:
        return
    for title in policy.sections:
        is_filled = [_has_content(page, section, entry) for page, section in _sections_headed(entry, title)]
        if not any(is_filled):
            fix = "It is empty: fill it in." if is_filled else "Add it."
            message = f"The policy requires a section headed {title!r}. {fix}"
            yield finding(entry.path, Problem("policy", document.first_line, message))
    for line in _placeholder_lines(document):
        message = "A placeholder stands where steps should be. Write them, or say whom to call."
        yield finding(entry.path, Problem("placeholder", line, message))
    for problem in _suspicious_commands(entry):
        yield finding(entry.path, problem)


def _suspicious_commands(entry: Entry) -> Iterator[Problem]:
    """One in an included file is reported at the line of the page that brings it in."""
    yield from suspicious_commands(entry.document)
    for outermost in entry.file.includes:
        line = entry.document.line_at(outermost.directive.start)
        for include in flattened((outermost,)):
            for problem in suspicious_commands(include.page) if include.page else ():
                yield Problem(problem.kind, line, f"In the included {include.path}: {problem.message}")


def _sections_headed(entry: Entry, title: str) -> Iterator[tuple[Document, Section]]:
    for document in entry.pages:
        for section in document.outline.sections:
            if slug(section.title) == slug(title):
                yield document, section


def _has_content(document: Document, section: Section, entry: Entry) -> bool:
    """Subheadings, comments and empty list items, which a template leaves behind, are no content."""
    if document is not entry.document and section.end == len(document.body):
        # The page goes on where the include ends.
        return True
    if within(entry.file.includes, range(section.start, section.end)) and document is entry.document:
        return True
    blocks = (block for block in document.markdown().blocks if section.start <= block.start < section.end)
    texts = (block.text for block in blocks if block.kind not in ("heading", "frame"))
    return any(_COMMENT.sub("", text).strip() for text in texts)


def _placeholder_lines(document: Document) -> Iterator[int]:
    lower = document.body.lower()
    if not any(hint in lower for hint in _PLACEHOLDER_HINTS):
        return
    for block in document.markdown().blocks:
        found = _PLACEHOLDER.search(block.text) if block.kind in ("heading", "prose") else None
        if found:
            yield document.first_line + block.line + block.text.count("\n", 0, found.start())


def _policy(entry: Entry, policy: Policy) -> Iterator[Problem]:
    header = entry.document.header
    defaults = {"title": header.meta.title, "summary": header.meta.summary, "owner": entry.owners()}
    for key in map(standard_key, policy.require):
        if not header.values.get(key) and not defaults.get(key):
            yield Problem("policy", header.lines.get(key), f"The policy requires the key {key!r}. Add it.")
    own = header.review_every
    longest = policy.review_every
    start = header.last_reviewed or date.today()
    if own and longest and own.after(start) > longest.after(start):
        message = "`review_every` is longer than the policy allows. Shorten it, or remove it."
        yield Problem("policy", header.lines["review_every"], message)


def _replacement(entry: Entry, catalog: Catalog) -> Iterator[Problem]:
    written = entry.document.meta.replaced_by
    if not written:
        return
    chain = [entry]
    successor = catalog.successor(entry)
    while successor and successor not in chain:
        chain.append(successor)
        successor = catalog.successor(successor)
    if successor:
        cause = "leads round in a loop"
    elif len(chain) == 1:
        # It may be in a remote source, which `check` does not fetch.
        if any(
            source.is_remote and source.settings.may_supply(written_id(written).service) for source in catalog.outages
        ):
            return
        cause = "names no runbook"
    elif catalog.replacement(entry) is None:
        cause = "leads only to retired runbooks"
    else:
        return
    message = f"`replaced_by: {written}` {cause}. Give the ID of the runbook to use instead."
    yield Problem("bad-replacement", entry.document.header.lines["replaced_by"], message)


def _aliases(entry: Entry, catalog: Catalog, links: LinkResolver) -> Iterator[Problem]:
    causes = {}
    for alias in aliases_of(entry):
        service, name = alias.key
        holder = catalog.services.get(service, {}).get(name)
        if not alias.is_usable:
            causes[str(alias)] = "is not an ID"
        elif holder is entry:
            # Obsidian lists a page's title there, which is harmless.
            continue
        elif holder:
            causes[str(alias)] = "is another runbook's ID"
        elif not catalog.may_claim(entry, alias):
            causes[str(alias)] = "is in a service of another source"
        elif len(catalog.alias_claims.get(alias.key, ())) > 1:
            causes[str(alias)] = "is claimed by another runbook too"
    for path in entry.document.meta.aliases:
        if path.startswith("/") and len(links.claiming_site_path(path)) > 1:
            causes[path] = "is claimed by another runbook too"
    for written, cause in causes.items():
        message = f"The alias {written!r} {cause}, so it has no effect. Remove it."
        yield Problem("bad-alias", entry.document.header.lines["aliases"], message)
