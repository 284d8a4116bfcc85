"""Finding the places where a page includes another file. It runs at start-up, so it parses no Markdown."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

Syntax = Literal["snippet", "tag", "partial", "import", "shortcode"]

# MkDocs: --8<-- "path", or a path on each line between two bare markers.
_SNIPPET = re.compile(r"""^[ \t>]*+(?P<all>-+8<-+[ \t]+(?P<quote>["'])(?P<path>[^\n]+?)(?P=quote))[ \t]*$""", re.M)
_SNIPPET_FENCE = re.compile(r"^[ \t>]*+-+8<-+[ \t]*$", re.MULTILINE)
_SNIPPET_LINE = re.compile(r"^[ \t>]*+(?P<path>[^;\s][^\n]*)", re.MULTILINE)
_SNIPPET_PART = re.compile(r"(?P<path>.+?):(?P<part>[-\d:,]+|[a-zA-Z][\w-]*)")
_PATH = r"""(?:"(?P<double>[^"\n]{1,500})"|'(?P<single>[^'\n]{1,500})'|(?P<bare>[^\s"'{}%!<>()]{1,500}))"""
# Up to the end of this tag or the start of the next, so that unclosed ones are cheap.
_OPTIONS = r"(?:[^%]|(?<!\{)%(?!\})){0,1000}+"
_TAGS = (
    # Jekyll, Jinja and mkdocs-include-markdown-plugin
    re.compile(rf"\{{%-?\s*include(?:_relative|_cached|-markdown)?\s+{_PATH}(?P<options>{_OPTIONS})%\}}"),
    # markdown-include
    re.compile(rf"\{{! *{_PATH} *!\}}(?P<options>)"),
    # mdBook
    re.compile(rf"\{{\{{ *#include +{_PATH}(?P<options>) *\}}\}}"),
    # DocFX and Microsoft Learn
    re.compile(rf"\[!(?i:include) *\[[^\]\n]{{0,200}}\]\({_PATH}(?P<options>)\)\]"),
)
_TAG_HINTS = ("{%", "{!", "#include", "[!")
# DocFX, and include-markdown unless it is told not to.
_REWRITING_LINKS = re.compile(r"\[!|\{%-?\s*include-markdown(?!.*rewrite.relative.urls=false)", re.DOTALL)
_BETWEEN = re.compile(r"""\b(?P<edge>start|end)=(?P<quote>["'])(?P<marker>.+?)(?P=quote)""")
_PARTIAL = re.compile(r"""<%=\s*partial[ (]\s*:?["']?(?P<path>[\w./-]{1,500})["']?(?:[^%]|(?<!<)%(?!>)){0,1000}+%>""")
_IMPORT = re.compile(r"""^import +(?P<name>\w+)[^\n"']{0,200} from +["'](?P<path>[^"'\n]{1,500})["'];?""", re.M)
_RAW_LOADER = "!!raw-loader!"
_SHORTCODE = re.compile(r"\{\{[<%] *(?P<name>\w[\w/-]{0,80})\s+(?P<arguments>[^{}]{1,1000}?)\s*/?[>%]\}\}")
_SHORTCODE_ARGUMENT = re.compile(r"""(?:(?P<key>\w+)=)?(?:"(?P<quoted>[^"]*)"|`(?P<raw>[^`]*)`|(?P<bare>\S+))""")
_FILE_KEYS = (None, "file", "filename", "path", "src", "source", "page")
# Their argument is a destination or a caption, even when it looks like a file.
_NOT_INCLUDING = re.compile(r"ref$|link|button|card|figure|image|img|tab|details|expand|collaps|download|attach")
_SURELY_INCLUDING = re.compile(r"include|readfile|read-file|insert|import|embed|snippet|code.?sample")
_TEXT_FILE = re.compile(r"(?i)\w\.(mdx?|markdown|sh|bash|ps1|py|rb|sql|ya?ml|json|toml|tf|conf|ini|txt|promql)\Z")
_FENCE = re.compile(r"^[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)]) +)?(?P<run>`{3,}+|~{3,}+)(?P<info>[^\n]*)", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_RAW = re.compile(r"\{%-? *raw *-?%\}.*?(?:\{%-? *endraw *-?%\}|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Directive:
    syntax: Syntax
    # The file, as written.
    path: str
    # Offsets into the text that holds it.
    start: int
    end: int
    # False where it may be an example, or something that the site's theme supplies. Then it counts only if it resolves.
    is_certain: bool = True
    is_in_code: bool = False
    # Which part of the file it takes: lines such as 3:7, or a named snippet.
    part: str | None = None
    # Or, the text between these two markers.
    after: str | None = None
    before: str | None = None
    # Whether the file's relative links start from its own folder. Otherwise its text is pasted in as it is.
    keeps_own_links: bool = False


def find_directives(text: str, is_markdown: bool = True) -> tuple[Directive, ...]:
    """In the order of the text. In a script, only MkDocs looks for more includes."""
    found = list(_snippets(text)) if "8<-" in text else []
    if not is_markdown:
        return tuple(replace(directive, is_in_code=True) for directive in found)
    if any(hint in text for hint in _TAG_HINTS):
        found += _tags(text)
    if "<%" in text:
        found += (Directive("partial", match["path"], *match.span()) for match in _PARTIAL.finditer(text))
    if "import " in text:
        found += _imports(text)
    if "{{" in text:
        found += _shortcodes(text)
    if not found:
        return ()
    return tuple(_in_context(text, sorted(found, key=lambda directive: directive.start)))


def _lines_matching(pattern: re.Pattern[str], hint: str, text: str) -> Iterator[re.Match[str]]:
    """Trying only the lines that hold the hint is several times quicker than trying each."""
    for found in re.finditer(f"(?:{hint}).*", text):
        match = pattern.match(text, text.rfind("\n", 0, found.start()) + 1)
        if match:
            yield match


def _snippets(text: str) -> Iterator[Directive]:
    for match in _lines_matching(_SNIPPET, "8<-", text):
        yield _snippet(match["path"], *match.span("all"))
    markers = list(_lines_matching(_SNIPPET_FENCE, "8<-", text))
    for opening, closing in zip(markers[::2], markers[1::2], strict=False):
        for line in _SNIPPET_LINE.finditer(text, opening.end(), closing.start()):
            # People also draw scissors around a pasted log.
            looks_like_path = bool(re.fullmatch(r"\S+\.\w+(:\S+)?\s*", line["path"]))
            yield replace(_snippet(line["path"], *line.span("path")), is_certain=looks_like_path)


def _snippet(written: str, start: int, end: int) -> Directive:
    with_part = _SNIPPET_PART.fullmatch(written.strip())
    if with_part:
        return Directive("snippet", with_part["path"], start, end, part=with_part["part"])
    return Directive("snippet", written.strip(), start, end)


def _tags(text: str) -> Iterator[Directive]:
    for pattern in _TAGS:
        for match in pattern.finditer(text):
            written = match["double"] or match["single"] or match["bare"]
            markers = {found["edge"]: found["marker"] for found in _BETWEEN.finditer(match["options"])}
            directive = _snippet(written, *match.span())
            # An HTML include is usually a theme's, and a name with no extension is a variable.
            is_certain = bool(_TEXT_FILE.search(directive.path)) and "*" not in written
            yield replace(
                directive,
                syntax="tag",
                is_certain=is_certain,
                after=markers.get("start"),
                before=markers.get("end"),
                keeps_own_links=bool(_REWRITING_LINKS.match(match[0])),
            )


def _imports(text: str) -> Iterator[Directive]:
    """An imported page stands wherever its name is used."""
    imports = {}
    for match in _IMPORT.finditer(text):
        if match["path"].startswith(_RAW_LOADER) or match["path"].endswith((".md", ".mdx")):
            imports[match["name"]] = match
    if not imports:
        return
    unused = dict(imports)
    for use in re.finditer(r"<(\w++)[^<>]{0,500}>|\{(\w++)\}", text):
        name = use[1] or use[2]
        if name in imports:
            unused.pop(name, None)
            yield _import(imports[name]["path"], *use.span())
    for match in unused.values():
        yield _import(match["path"], *match.span())


def _import(written: str, start: int, end: int) -> Directive:
    return Directive("import", written.removeprefix(_RAW_LOADER), start, end, keeps_own_links=True)


def _shortcodes(text: str) -> Iterator[Directive]:
    for match in _SHORTCODE.finditer(text):
        name = match["name"].lower()
        is_sure = bool(_SURELY_INCLUDING.search(name))
        if _NOT_INCLUDING.search(name) and not is_sure:
            continue
        for argument in _SHORTCODE_ARGUMENT.finditer(match["arguments"]):
            value = argument["quoted"] or argument["raw"] or argument["bare"] or ""
            is_file = bool(_TEXT_FILE.search(value))
            if argument["key"] in _FILE_KEYS and value and (is_file or is_sure):
                is_certain = is_file and (is_sure or "/" in value or value.endswith(f".{name}"))
                yield Directive("shortcode", value, *match.span(), is_certain=is_certain)
                break


class _Spans:
    def __init__(self, spans: list[tuple[int, int]]) -> None:
        self._spans = spans

    def __contains__(self, offset: int) -> bool:
        following = bisect_right(self._spans, offset, key=lambda span: span[0])
        return following > 0 and offset < self._spans[following - 1][1]


def _fences(text: str) -> tuple[_Spans, _Spans]:
    """All fenced code, and that of it which shows Markdown."""
    blocks = []
    opening = None
    for fence in _lines_matching(_FENCE, "```|~~~" if "~~~" in text else "```", text):
        if opening is None:
            is_inline_code = fence["run"].startswith("`") and "`" in fence["info"]
            opening = None if is_inline_code else fence
        elif fence["run"].startswith(opening["run"]) and not fence["info"].strip():
            blocks.append((opening, fence.start()))
            opening = None
    if opening:
        blocks.append((opening, len(text)))
    code = [(opening.end(), end) for opening, end in blocks]
    markdown = [(opening.end(), end) for opening, end in blocks if opening["info"].strip() in ("md", "markdown", "mdx")]
    return _Spans(code), _Spans(markdown)


def _in_context(text: str, directives: list[Directive]) -> Iterator[Directive]:
    """Without those that are only talked about, switched off, or inside another."""
    fenced, samples = _fences(text)
    comments = _Spans([match.span() for match in _COMMENT.finditer(text)])
    raw = _Spans([match.span() for match in _RAW.finditer(text)])
    previous_end = 0
    for directive in directives:
        start = directive.start
        is_in_code = start in fenced
        is_switched_off = (start in comments and not is_in_code) or (directive.syntax == "tag" and start in raw)
        if start < previous_end or is_switched_off or (is_in_code and directive.syntax == "import"):
            continue
        previous_end = directive.end
        line_so_far = text[max(0, start - 500) : start].rpartition("\n")[2]
        is_quoted = not is_in_code and line_so_far.count("`") % 2 == 1
        # A runbook about Ansible or Django shows their templates in code.
        may_be_example = is_quoted or start in samples or (is_in_code and directive.syntax in ("tag", "partial"))
        yield replace(directive, is_in_code=is_in_code, is_certain=directive.is_certain and not may_be_example)


def part_of(text: str, first_line: int, directive: Directive) -> str | None:
    """What the directive takes of a file's text, which starts on that line of it. None if it has no such part."""
    if directive.part and directive.part[0].isalpha():
        return _named_part(text, directive.part)
    if directive.part:
        return _lines(text, first_line, directive.part)
    if directive.after:
        _, marker, text = text.partition(directive.after)
        if not marker:
            return None
    return text.partition(directive.before)[0] if directive.before else text


def _named_part(text: str, name: str) -> str | None:
    name = re.escape(name)
    start = re.search(rf"(?:8<-+ +\[ *start *: *{name} *\]|ANCHOR: *{name}\b).*\n", text)
    if start is None:
        return None
    end = re.compile(rf"8<-+ +\[ *end *: *{name} *\]|ANCHOR_END: *{name}\b").search(text, start.end())
    if end is None:
        return text[start.end() :]
    return text[start.end() : text.rfind("\n", 0, end.start()) + 1]


def _lines(text: str, first_line: int, ranges: str) -> str | None:
    """Ranges such as 3:7,10: count from 1 and include their end. A negative number counts from the last line."""
    # Blank ones stand for the front matter.
    lines = [""] * (first_line - 1) + text.splitlines(keepends=True)
    taken = []
    for one in ranges.split(",")[:100]:
        first, _, last = one.partition(":")
        try:
            start = int(first or 1)
            end = int(last) if last else len(lines)
        except ValueError:
            return None
        if start > 0:
            start -= 1
        if end < 0:
            end += len(lines) + 1
        taken += lines[start:end]
    return "".join(taken) or None
