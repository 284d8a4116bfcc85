"""Finding the commands in a page: every whole command in its code, but for what it marks as output."""

import html
from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.documents.commands import appearance, html_code
from runbook_gateway.documents.commands.code_blocks import (
    DIALECTS,
    PLAIN_TEXT,
    SESSIONS,
    commands_in_code,
    language_name,
)
from runbook_gateway.documents.commands.introductions import introduces_output
from runbook_gateway.documents.commands.prompts import prompt_of
from runbook_gateway.documents.commands.syntax import Command
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.blocks import Block, Markdown, Span
from runbook_gateway.documents.markdown.outline import Section

_OUTPUT_LANGUAGES = ("output", "stdout", "stderr")
_DATA_LANGUAGES = frozenset("csv diff html ini json log markdown md mermaid plantuml toml xml yaml yml".split())


class WrittenCommand(NamedTuple):
    command: Command
    # The anchor of the innermost section that holds it.
    section: str | None = None
    inline: bool = False
    # Whether it may as well be output, data or a name. It can be found, but is never listed as a step.
    is_doubtful: bool = False
    # Whether its block is in a language that is neither a shell's nor a query's, such as Ruby.
    is_foreign: bool = False
    # Its lines just as the code has them, with their prompts.
    raw: str = ""

    @property
    def is_listed(self) -> bool:
        """Whether `diff` lists it and `check` looks at it."""
        return not self.is_doubtful and not self.is_foreign


def written_commands(document: Document, section: Section | None = None) -> list[WrittenCommand]:
    """The commands of a section and its subsections, or of the whole document, in order."""
    found = []
    for block, written in commands_by_block(document.markdown(), section):
        holder = document.outline.section_at(block.start)
        anchor = holder.anchor if holder else None
        found.append(written._replace(section=anchor or None))
    return found


def commands_in(markdown: Markdown) -> Iterator[str]:
    """The commands that `diff` lists, spelled so that layout makes no difference."""
    for _, written in commands_by_block(markdown):
        if written.is_listed:
            yield written.command.text


def commands_by_block(markdown: Markdown, section: Section | None = None) -> Iterator[tuple[Block, WrittenCommand]]:
    introduction: Block | None = None
    for block in markdown.blocks:
        if section and not section.start <= block.start < section.end:
            continue
        found: list[WrittenCommand] = []
        if block.kind == "code":
            found = commands_in_block(block.text, language_name(block.info), _is_output(introduction))
        elif block.kind == "html":
            found = _in_html(block.text, _is_output(introduction))
        elif block.kind in ("heading", "prose") and ("`" in block.text or html_code.HINT.search(block.text)):
            found = _in_prose(list(markdown.spans(block)))
        for written in found:
            yield block, written
        if block.kind in ("heading", "prose"):
            introduction = block
        elif block.kind == "code" or block.tag == "li" or found:
            introduction = None


def _is_output(introduction: Block | None) -> bool:
    return introduction is not None and introduces_output(introduction.text, is_heading=introduction.kind == "heading")


def commands_in_block(code: str, language: str, is_output: bool = False) -> list[WrittenCommand]:
    """The commands of a code block or a script. `language` is as after a fence, such as sh."""
    cuts = commands_in_code(code, language, is_output=is_output or language in _OUTPUT_LANGUAGES)
    lines = code.split("\n")
    raws = ["\n".join(lines[cut.lines.start : cut.lines.stop]) for cut in cuts]
    is_known = not language or language in DIALECTS or language in SESSIONS | PLAIN_TEXT
    # A block in a language that we do not know, such as azurecli, is a shell's if all of it reads as one.
    is_foreign = not is_known and not all(map(_is_like_command, raws))
    found = []
    for (command, _, is_doubtful), raw in zip(cuts, raws, strict=True):
        if language in _DATA_LANGUAGES:
            is_doubtful = not prompt_of(raw)
        elif language in PLAIN_TEXT:
            is_doubtful = is_doubtful or not _is_like_command(raw)
        is_shells = command.dialect.is_shell and appearance.is_surely_command(command.source)
        found.append(WrittenCommand(command, is_doubtful=is_doubtful, is_foreign=is_foreign and not is_shells, raw=raw))
    return found


def _is_like_command(raw: str) -> bool:
    return bool(prompt_of(raw)) or appearance.is_like_command(raw.lstrip().partition("\n")[0])


def _in_inline_code(code: str) -> list[WrittenCommand]:
    found = []
    for written in commands_in_block(code.strip(), ""):
        found.append(written._replace(inline=True, is_doubtful=not _is_like_command(written.raw)))
    return found


def _in_html(markup: str, is_output: bool = False) -> list[WrittenCommand]:
    found = []
    for code, language, is_block in html_code.code_in_html(markup):
        found += commands_in_block(code, language, is_output) if is_block else _in_inline_code(code)
    return found


def _in_prose(spans: list[Span]) -> list[WrittenCommand]:
    if any(span.kind == "html" and html_code.HINT.match(span.text) for span in spans):
        return _in_html("".join(map(_as_html, spans)))
    return [written for span in spans if span.kind == "code" for written in _in_inline_code(span.text)]


def _as_html(span: Span) -> str:
    if span.kind == "code":
        return f"<code>{html.escape(span.text)}</code>"
    if span.kind == "text":
        return html.escape(span.text)
    return span.text if span.kind == "html" else ""
