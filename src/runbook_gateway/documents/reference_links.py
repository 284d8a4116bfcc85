"""The destinations of links such as [the dashboard][load], which are defined away from the text that uses them."""

import re
from collections.abc import Iterable, Sequence

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.markup import page_of
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.text import one_line

# As in [text][label], [label][] and [label], but not [text](destination).
_REFERENCE = re.compile(r"(?<!\\)\[([^\[\]]{1,999}+)\](?:\[([^\[\]]{0,999}+)\]|(?![(:]))|\]\[([^\[\]]{1,999}+)\]")


def references_in(
    document: Document, span: range, included: Sequence[Document], included_elsewhere: Iterable[Document]
) -> dict[str, str]:
    """Gives the URL of each label that `span` or the texts `included` there use, and that neither of them defines."""
    missing: dict[str, tuple[str, str]] = {}
    for page in (document, *included_elsewhere):
        for label, url, offset in page.outline.definitions:
            if page is not document or offset not in span:
                missing.setdefault(label.casefold(), (label, url))
    if not missing:
        return {}
    references = {}
    for page, offsets in [(document, span), *((page, range(len(page.body))) for page in included)]:
        text = page_of(page.body, page.dialect, page.site)
        for found in _REFERENCE.finditer(page.body, offsets.start, offsets.stop):
            definition = missing.get(one_line(found[3] or found[2] or found[1]).casefold())
            if definition and not text.is_in_code(found.start()):
                # An entity can spell a credential or a hidden character.
                references[definition[0]] = safe_text(definition[1])
    return references
