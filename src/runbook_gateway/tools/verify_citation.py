"""`verify_citation`: whether a cited text still stands."""

from typing import Annotated, Literal

from typing_extensions import TypedDict

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.outline import Section
from runbook_gateway.documents.paging import pages
from runbook_gateway.documents.quotes import contains_quote
from runbook_gateway.ids import Citation
from runbook_gateway.tools.arguments import Arguments, CitationText, text_field
from runbook_gateway.tools.citations import Withdrawn, locate
from runbook_gateway.tools.provenance import freshness_of, reviewed_branch, standing_warnings
from runbook_gateway.tools.reading import find_section
from runbook_gateway.tools.tool import Cost, Tool, costing
from runbook_gateway.tools.view import CallerView

_Status = Literal["current", "section_unchanged", "superseded", "withdrawn"]
_MESSAGES = {
    "current": "The cited text is current.",
    "section_unchanged": "The cited section is unchanged; other parts of the runbook have changed.",
    "superseded": "The cited text has been superseded. Read {current} before acting on it.",
}


class VerifyArguments(Arguments):
    citation: CitationText
    quote: Annotated[str | None, text_field("Words said to be in the cited text.", 20_000)] = None


class Verification(TypedDict):
    citation: str
    status: _Status
    message: str
    quote_found: bool | None
    current_citation: str | None
    commit: str | None
    replaced_by: str | None
    warnings: list[str]
    text: str | None


def verify_citation(view: CallerView, arguments: VerifyArguments) -> Verification:
    citation = Citation.parse(arguments.citation)
    located = locate(view, citation)
    result: Verification = {
        "citation": str(citation),
        "status": "withdrawn",
        "message": "",
        "quote_found": None,
        "current_citation": None,
        "commit": None,
        "replaced_by": None,
        "warnings": [],
        "text": None,
    }
    if isinstance(located, Withdrawn):
        result["message"] = located.explanation
        result["commit"] = located.commit
        result["replaced_by"] = str(located.replacement.id) if located.replacement else None
        return result

    entry = located.entry
    cited = located.document
    section = find_section(cited, citation.section)
    result["status"], successor = _fate_of(section, cited, entry.document)
    result["current_citation"] = str(Citation(entry.id, entry.document.digest, successor.anchor if successor else None))
    result["message"] = _MESSAGES[result["status"]].format(current=result["current_citation"])
    if arguments.quote:
        result["quote_found"] = contains_quote(cited.text(section), arguments.quote)
        if not result["quote_found"]:
            result["message"] += " The quoted words are not in the cited text."
    (start, end), *more_pages = pages(cited, section)
    result["text"] = cited.body[start:end]
    result["warnings"] = standing_warnings(located.view, entry, cited, freshness_of(view, entry, cited))
    if located.view is not view:
        result["warnings"].append(f"This is about {reviewed_branch(entry)}. The checked-out runbook differs from it.")
    if more_pages:
        result["warnings"].append("`text` is only the first page. Read this revision for the rest.")
    return result


def _fate_of(section: Section | None, cited: Document, current: Document) -> tuple[_Status, Section | None]:
    """The status of the cited text, and the section that it has become."""
    from runbook_gateway.documents.comparison import successor_of  # kept off the path to a first read

    if cited is current:
        return "current", section
    successor = successor_of(section, cited, current) if section else None
    # Adding front matter usually adds a blank line too.
    is_same_body = cited.body.strip("\n") == current.body.strip("\n")
    if successor is None:
        return "current" if is_same_body else "superseded", None
    if is_same_body:
        return "current", successor.section
    return "section_unchanged" if successor.is_unchanged else "superseded", successor.section


TOOL = Tool(
    name="verify_citation",
    title="Check a citation",
    description="Check whether a cited text is still current, get that text, and check that a quote really is in it.",
    arguments=VerifyArguments,
    result=Verification,
    run=verify_citation,
    cost=costing(Cost.GIT),
    citation=lambda result: result["citation"],
)
