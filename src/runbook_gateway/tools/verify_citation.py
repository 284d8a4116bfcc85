"""`verify_citation`: whether a cited text still stands, and whether a quote or a command is really in it."""

from typing import TYPE_CHECKING, Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from runbook_gateway.catalog.file_history import digests_at
from runbook_gateway.catalog.includes import Include, expanded, flattened, is_markdown_include, language_of, within
from runbook_gateway.catalog.standing import committed_version
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.paging import pages
from runbook_gateway.documents.quotes import contains_quote
from runbook_gateway.ids import Citation
from runbook_gateway.text import some
from runbook_gateway.tools.arguments import Arguments, CitationText, text_field
from runbook_gateway.tools.citations import Withdrawn, cited_section, locate
from runbook_gateway.tools.command_checks import CheckedCommand, OneOfCommands, command_answer
from runbook_gateway.tools.file_citations import CitedFile, locate_file
from runbook_gateway.tools.files import file_reading, standing_digest
from runbook_gateway.tools.including import include_warnings, includes_of
from runbook_gateway.tools.provenance import freshness_of, reviewed_branch, standing_warnings
from runbook_gateway.tools.reading import ALL_PAGES
from runbook_gateway.tools.revisions import Chosen
from runbook_gateway.tools.tool import Cost, Tool
from runbook_gateway.tools.view import CallerView

if TYPE_CHECKING:
    from runbook_gateway.documents.commands.finding import WrittenCommand

_Status = Literal["current", "section_unchanged", "superseded", "withdrawn"]
_MESSAGES = {
    "current": "The cited text is current.",
    "section_unchanged": "The cited section is unchanged; other parts of the runbook have changed.",
    "superseded": "The cited text has been superseded. Read {current} before acting on it.",
}
_FIRST_PAGE_ONLY = "`text` is only the first page. Read this revision for the rest."
_LONG_PROPOSAL_CHARS = 1000


class VerifyArguments(Arguments):
    citation: CitationText
    quote: Annotated[str | None, text_field("Words said to be in the cited text.", 20_000)] = None
    command: Annotated[
        str | None, text_field("What you are about to propose, as it would be run. One command, or several.", 20_000)
    ] = None


class Verification(TypedDict):
    citation: str
    status: _Status
    message: str
    quote_found: bool | None
    command_found: bool | None
    command: CheckedCommand | None
    # Only where a command was checked.
    commands: NotRequired[list[OneOfCommands]]
    skipped: NotRequired[list[str]]
    # Only for several commands.
    in_order: NotRequired[bool]
    current_citation: str | None
    commit: str | None
    replaced_by: str | None
    warnings: list[str]
    text: str | None


def verify_citation(view: CallerView, arguments: VerifyArguments) -> Verification:
    citation = Citation.parse(arguments.citation)
    result: Verification = {
        "citation": str(citation),
        "status": "withdrawn",
        "message": "",
        "quote_found": None,
        "command_found": None,
        "command": None,
        "current_citation": None,
        "commit": None,
        "replaced_by": None,
        "warnings": [],
        "text": None,
    }
    located = locate_file(view, citation) if citation.file else locate(view, citation)
    if isinstance(located, Withdrawn):
        result["message"] = located.explanation
        result["commit"] = located.commit
        result["text"] = None if arguments.quote or arguments.command else located.text
        result["replaced_by"] = str(located.replacement.id) if located.replacement else None
    elif isinstance(located, CitedFile):
        _verify_file(result, view, located, arguments)
    else:
        _verify_page(result, view, located, citation, arguments)
    return result


def _verify_page(
    result: Verification, view: CallerView, located: Chosen, citation: Citation, arguments: VerifyArguments
) -> None:
    entry = located.entry
    cited = located.document
    section = cited_section(cited, citation.section)
    status, successor = _fate_of(section, cited, entry.document)
    _set_status(result, status, Citation(entry.id, entry.document.digest, successor.in_citation if successor else None))

    all_includes = includes_of(*located, cited)
    includes = within(all_includes, range(section.start, section.end)) if section else all_includes
    texts = [(cited.text(section), True), *((include.text, bool(include.page)) for include in flattened(includes))]
    _check_quote(result, arguments.quote, texts)
    if arguments.command:
        _check_in_page(result, arguments.command, expanded(cited, all_includes), section)
    _give_text(result, arguments, cited, section)

    warnings = standing_warnings(located.view, entry, cited, freshness_of(view, entry, cited))
    if located.view is not view:
        warnings.append(f"This is about {reviewed_branch(entry)}. The checked-out runbook differs from it.")
    warnings += _changed_includes(located, includes)
    warnings += include_warnings(entry, includes, is_current=cited is entry.document)
    result["warnings"] = list(dict.fromkeys(warnings + result["warnings"]))


def _verify_file(result: Verification, view: CallerView, located: CitedFile, arguments: VerifyArguments) -> None:
    entry, cited, current = located
    standing = standing_digest(entry, cited, current)
    status: _Status = "current" if standing == cited.digest else "superseded"
    _set_status(result, status, Citation(entry.id, standing, file=cited.path))
    _check_quote(result, arguments.quote, [(cited.document.body, is_markdown_include(cited.path))])
    if arguments.command and is_markdown_include(cited.path):
        _check_in_page(result, arguments.command, cited.document, None)
    elif arguments.command:
        _check_in_script(result, arguments.command, cited.document.body, language_of(cited.path))
    _give_text(result, arguments, cited.document, None)
    warnings = file_reading(view, *located, page=ALL_PAGES)["warnings"] + result["warnings"]
    # The message already names the text that supersedes it.
    result["warnings"] = [
        warning for warning in dict.fromkeys(warnings) if str(result["current_citation"]) not in warning
    ]


def _give_text(result: Verification, arguments: VerifyArguments, cited: Document, section: Section | None) -> None:
    """Whoever has a quote or a command has read the text already."""
    if arguments.quote or arguments.command:
        return
    (start, end), *more_pages = pages(cited, section)
    result["text"] = cited.body[start:end]
    if more_pages:
        result["warnings"].append(_FIRST_PAGE_ONLY)


def _set_status(result: Verification, status: _Status, current: Citation) -> None:
    result["status"] = status
    result["current_citation"] = str(current)
    result["message"] = _MESSAGES[status].format(current=current)


def _fate_of(section: Section | None, cited: Document, current: Document) -> tuple[_Status, Section | None]:
    """The status of the cited text, and the section that it has become."""
    from runbook_gateway.documents.comparing.comparison import successor_of  # kept off the path to a first read

    if cited is current:
        return "current", section
    # Adding front matter usually adds a blank line too.
    status: _Status = "current" if cited.body.strip("\n") == current.body.strip("\n") else "superseded"
    if section is None:
        return status, None
    successor = successor_of(section, cited, current)
    if status == "superseded" and successor.is_unchanged:
        status = "section_unchanged"
    return status, successor.section


def _changed_includes(located: Chosen, includes: tuple[Include, ...]) -> list[str]:
    """A citation holds no time, so "since" can only mean since the commit that made the cited revision."""
    view, entry, revision = located
    version = revision.version if revision and revision.version else committed_version(entry)
    checkout = entry.checkout
    if version is None or checkout is None or not includes:
        return []
    cited_paths = {include.path for include in flattened(includes)}
    today = flattened(includes_of(view, entry, None, entry.document))
    served = {
        include.real: include.document.digest
        for include in today
        if include.document and include.path in cited_paths and entry.source.checkout_of(include.real) is checkout
    }
    then = digests_at(checkout.repository, version.commit.id, [checkout.inner_path(path) for path in served])
    changed = [path for path, digest in zip(served, then, strict=True) if digest != served[path]]
    if not changed:
        return []
    return [f"The included {some(changed, 10)} has changed since this revision was committed. Read it again."]


def _check_quote(result: Verification, quote: str | None, texts: list[tuple[str, bool]]) -> None:
    """Each text comes with whether it is Markdown."""
    if quote:
        result["quote_found"] = any(contains_quote(text, quote, is_markdown=markdown) for text, markdown in texts)
        if not result["quote_found"]:
            result["message"] += " The quoted words are not in the cited text."


def _check_in_page(result: Verification, proposed: str, document: Document, section: Section | None) -> None:
    from runbook_gateway.documents.commands.finding import written_commands

    # With its includes written in, a section has other offsets.
    same_section = None
    if section:
        same_section = document.outline.cited(section.in_citation) or document.outline.section(section.in_citation)
    # An include that leaves a fence open can swallow the heading, and then no command is known to be the section's.
    is_lost = section is not None and same_section is None
    commands = [] if is_lost else written_commands(document, same_section)
    _check_command(result, proposed, commands, document.text(same_section))


def _check_in_script(result: Verification, proposed: str, text: str, language: str) -> None:
    from runbook_gateway.documents.commands.finding import commands_in_block

    _check_command(result, proposed, commands_in_block(text, language), text)


def _check_command(result: Verification, proposed: str, commands: list["WrittenCommand"], cited: str) -> None:
    answer = command_answer(proposed, commands, cited)
    result["command_found"] = answer.found
    result["command"] = answer.command
    result["commands"] = answer.commands
    result["skipped"] = answer.skipped
    if len(answer.commands) > 1:
        result["in_order"] = answer.in_order
    result["message"] = " ".join([result["message"], *answer.remarks])
    result["warnings"] += answer.warnings


def _cost(view: CallerView, arguments: VerifyArguments) -> Cost:
    """Long proposals wait for each other, and not in front of others' citations and histories."""
    return Cost.COMPARE if len(arguments.command or "") > _LONG_PROPOSAL_CHARS else Cost.GIT


TOOL = Tool(
    name="verify_citation",
    title="Check a citation",
    description=(
        "Check whether a cited text is still current, and get that text. Or check that a `quote` really is in it. "
        "Before proposing commands that change something, pass them all as `command`, with the real values in. "
        "`command.match` is `same` if only marked placeholders were filled in; `adapted` if values replace the "
        "runbook's examples, so show the operator the `differences`; or `changed` or `absent`, so say that it is not "
        "the runbook's. `skipped` lists the steps left out between them. An `inline` one may be a mere mention. "
        "A match is not permission to run it."
    ),
    arguments=VerifyArguments,
    result=Verification,
    run=verify_citation,
    cost=_cost,
    citation=lambda result: result["citation"],
)
