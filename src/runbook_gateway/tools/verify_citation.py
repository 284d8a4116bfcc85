"""`verify_citation`: whether a cited text still stands."""

from typing import Annotated, Literal

from typing_extensions import TypedDict

from runbook_gateway.documents.paging import pages
from runbook_gateway.documents.quotes import contains_quote
from runbook_gateway.ids import Citation
from runbook_gateway.tools.arguments import Arguments, CitationText, text_field
from runbook_gateway.tools.citations import Withdrawn, explain, locate
from runbook_gateway.tools.reading import find_section, standing_warnings
from runbook_gateway.tools.tool import Cost, Tool, costing
from runbook_gateway.tools.view import CallerView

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
    status: Literal["current", "section_unchanged", "superseded", "withdrawn"]
    message: str
    quote_found: bool | None
    current_citation: str | None
    commit: str | None
    replaced_by: str | None
    warnings: list[str]
    text: str | None


def verify_citation(view: CallerView, arguments: VerifyArguments) -> Verification:
    from runbook_gateway.documents.comparison import Successor, successor_of  # kept off the path to a first read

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
        replaced_by = str(located.replacement.id) if located.replacement else None
        result.update({"message": explain(located), "commit": located.commit, "replaced_by": replaced_by})
        return result

    entry, revision = located
    current = entry.document
    cited = view.document(entry, revision)
    section = find_section(cited, citation.section)
    successor = successor_of(section, cited, current) if section else Successor(None, is_unchanged=False)
    # Adding front matter usually adds a blank line too.
    if cited.body.strip("\n") == current.body.strip("\n"):
        result["status"] = "current"
    else:
        result["status"] = "section_unchanged" if successor.is_unchanged else "superseded"
    anchor = successor.section.anchor if successor.section else None
    result["current_citation"] = str(Citation(entry.id, current.digest, anchor))
    result["message"] = _MESSAGES[result["status"]].format(current=result["current_citation"])
    if arguments.quote:
        result["quote_found"] = contains_quote(cited.text(section), arguments.quote)
        result["message"] += "" if result["quote_found"] else " The quoted words are not in the cited text."
    (start, end), *more = pages(cited, section)
    result["text"] = cited.body[start:end]
    result["warnings"] = standing_warnings(view, entry, cited)
    if more:
        result["warnings"].append("`text` is only the first page. Read this revision for the rest.")
    return result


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
