"""How the parts of a review are written for a terminal, and in Markdown."""

from collections.abc import Iterator

from runbook_gateway.documents.comparing.differences import SIGNS, DiffPiece
from runbook_gateway.text import markdown_block, markdown_code, one_line, printable, shorten

_COLOURS = {"same": "{}", "removed": "\x1b[31m{}\x1b[0m", "added": "\x1b[32m{}\x1b[0m"}
WORD_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_MARKDOWN_WORD_MARKS = {"same": "{}", "removed": "~~{}~~", "added": "**{}**"}
_MARKDOWN_LINE_CHARS = 1000
# Markdown is cut between blocks, so no block may be too large.
_LINES_IN_BLOCK = 50


class TextStyle:
    """With colour codes, which the CLI strips outside a terminal."""

    def heading(self, text: str) -> str:
        return f"\n\x1b[1m{text}\x1b[0m"

    def item(self, text: str, depth: int = 0) -> str:
        return "  " * (depth + 1) + text

    def quoted(self, text: str) -> str:
        return printable(one_line(text))

    def words(self, piece: DiffPiece) -> str:
        marked = WORD_MARKS[piece.change].format(self.quoted(piece.text))
        return _COLOURS[piece.change].format(marked)

    def lines(self, pieces: list[DiffPiece]) -> Iterator[str]:
        """They belong to the item above them."""
        for piece in pieces:
            yield self.item(_COLOURS[piece.change].format(printable(_signed(piece))), depth=1)


class MarkdownStyle(TextStyle):
    """All that comes from a runbook stands inside code."""

    def heading(self, text: str) -> str:
        return f"\n### {text}\n"

    def item(self, text: str, depth: int = 0) -> str:
        return "  " * depth + "- " + text

    def quoted(self, text: str) -> str:
        return markdown_code(shorten(text, _MARKDOWN_LINE_CHARS))

    def words(self, piece: DiffPiece) -> str:
        return _MARKDOWN_WORD_MARKS[piece.change].format(self.quoted(piece.text))

    def lines(self, pieces: list[DiffPiece]) -> Iterator[str]:
        lines = [shorten(_signed(piece), _MARKDOWN_LINE_CHARS) for piece in pieces]
        for start in range(0, len(lines), _LINES_IN_BLOCK):
            block = markdown_block("\n".join(lines[start : start + _LINES_IN_BLOCK]), "diff")
            # Indented, to stay inside its list item.
            yield "  " + block.replace("\n", "\n  ")


def _signed(piece: DiffPiece) -> str:
    return f"{SIGNS[piece.change]} {piece.text}".rstrip()
