"""A command as its words and operators, which is how two commands are compared."""

from typing import NamedTuple

from runbook_gateway.documents.commands.grammar import IN_HEREDOC, Dialect, Kind
from runbook_gateway.documents.commands.syntax import Command, Piece, scan, unwrapped

_DASHES = "-–—"
_STAND_APART = (Kind.OPERATOR, Kind.HEREDOC, Kind.NEWLINE, Kind.COMMENT)


class Word(NamedTuple):
    """A word, an operator, a comment, or a line of a here-document. A quoted string is part of one word."""

    # Without the line breaks that wrap it. A line break that separates two statements reads `;`.
    text: str
    pieces: tuple[Piece, ...]
    # Offsets into the command's source.
    start: int
    end: int

    @property
    def kind(self) -> Kind:
        return self.pieces[0].kind

    @property
    def is_quoted(self) -> bool:
        return self.kind is Kind.QUOTE

    @property
    def is_option(self) -> bool:
        """Also with a word processor's dash, so that such an option is set beside the one that was meant."""
        return self.text[:1] in _DASHES and self.text.strip(_DASHES) != "" and not self.is_in_heredoc

    @property
    def is_in_heredoc(self) -> bool:
        return self.pieces[0].quote == IN_HEREDOC

    @property
    def placeholders(self) -> list[str]:
        return [piece.text for piece in self.pieces if piece.kind is Kind.PLACEHOLDER]

    @property
    def unquoted(self) -> str:
        return "".join(piece.text for piece in self.pieces if piece.kind not in (Kind.QUOTE, Kind.CLOSING))


def words_of(command: Command) -> list[Word]:
    words = []
    pieces: list[Piece] = []
    start = position = 0
    for piece in scan(command.source, command.dialect):
        is_gap = piece.kind in (Kind.SPACE, Kind.LINE_WRAP)
        if pieces and (is_gap or _starts_word(piece, pieces[-1])):
            words.append(_word(pieces, start, position))
            pieces = []
        if not is_gap and piece.kind is not Kind.CONTINUATION:
            if not pieces:
                start = position
            pieces.append(piece)
        position += len(piece.text)
    if pieces:
        words.append(_word(pieces, start, position))
    return _with_plain_separators(words, command)


def _starts_word(piece: Piece, previous: Piece) -> bool:
    if piece.kind in _STAND_APART or piece.kind is Kind.CLOSING:
        return True
    ends_heredoc_line = previous.quote == IN_HEREDOC and previous.text == "\n"
    return ends_heredoc_line or previous.kind in _STAND_APART or previous.kind is Kind.OPENING


def _word(pieces: list[Piece], start: int, end: int) -> Word:
    text = "".join([unwrapped(piece) if piece.kind is Kind.WRAP else piece.text for piece in pieces])
    if pieces[0].kind is Kind.HEREDOC:
        text = text.replace(" ", "")
    return Word(text, tuple(pieces), start, end)


def _with_plain_separators(words: list[Word], command: Command) -> list[Word]:
    """`a; b` and `a` above `b` become the same words. A separator with nothing on one side of it goes."""
    plain: list[Word] = []
    separator: Word | None = None
    previous: Word | None = None
    for word in words:
        if word.kind is Kind.NEWLINE or (word.kind is Kind.OPERATOR and word.text == ";"):
            separator = word
            continue
        if word.kind is not Kind.COMMENT:
            follows_separator = previous is None or previous.text in ("&", ";;")
            if separator and not follows_separator and word.kind is not Kind.CLOSING:
                plain.append(separator._replace(text=_separator_text(separator, word, command)))
            separator = None
            previous = word
        plain.append(word)
    return plain


def _separator_text(separator: Word, following: Word, command: Command) -> str:
    if following.is_in_heredoc:
        return "\n"
    if command.dialect is Dialect.OTHER:
        # Indentation may have a meaning, as in Python.
        return command.source[separator.start : following.start].replace("\t", "    ")
    return ";"
