"""Finding the places where a page includes another file. It runs at start-up, so it parses no Markdown."""

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.markup import page_of
from runbook_gateway.generators.marks import Directive
from runbook_gateway.generators.reading import directives_in, may_have_directives

__all__ = ["Directive", "find_directives"]


def find_directives(document: Document) -> tuple[Directive, ...]:
    """Gives them in the order of the text."""
    if not may_have_directives(document.body, document.site):
        return ()
    return directives_in(page_of(document.body, document.dialect, document.site), document.site)
