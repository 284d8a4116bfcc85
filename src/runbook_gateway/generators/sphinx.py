"""MyST Markdown, as Sphinx, mystmd and Jupyter Book build it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from runbook_gateway.generators.anchors import Anchors, Heading, in_ascii, numbered, slug
from runbook_gateway.generators.files import Files, written_out
from runbook_gateway.generators.marks import CodeTag, Directive, Lookup, Mark, Tag
from runbook_gateway.generators.page import ITEM_MARGIN, MARGIN, Fence, Page
from runbook_gateway.generators.parts import lines_of, numbered_lines
from runbook_gateway.generators.site import Locations, Origin, Site
from runbook_gateway.paths import joined

_SPHINX_SETTING = r"(?m)^(?:extensions|html_theme|master_doc|root_doc|source_suffix|project)\b|\b(?:sphinx|myst)"
_MAKES_PAGES = r"subprocess|auto(?:doc|api|summary)"
_ADDS_LABELS = rf"{_MAKES_PAGES}|intersphinx|autosectionlabel|def setup|(?m:^\s*references:)"

_DIRECTIVE = r"\{(?P<name>[a-zA-Z][\w:-]*+)\}\s*+(?P<argument>.*)"
_DASHES = rf"{MARGIN}---++[ \t]*+\n"
_OPTIONS = rf"(?:{MARGIN}:[\w-]++:.*+\n)++|{_DASHES}(?:(?!{_DASHES}).*+\n){{0,100}}+{_DASHES}"
_OPTION = rf"(?m)^{MARGIN}:?(?P<name>[\w-]++):(?P<value>.*)"
_CODE = ("code", "code-block", "code-cell", "sourcecode", "prompt")
# A directive that we do not know is taken for Markdown between colons, and for code between backticks.
_HOLDS_MARKDOWN = frozenset(
    """admonition attention caution danger error hint important note seealso tip todo warning deprecated versionadded
    versionchanged aside card container div dropdown epigraph figure glossary grid grid-item grid-item-card group-tab
    list-table margin only sidebar tab tab-item tab-set table tabs toggle topic""".split()
)
_NEVER_MARKDOWN = (*_CODE, "csv-table", "eval-rst", "graphviz", "math", "mermaid", "raw")
_PART_OPTIONS = (
    *("lines", "start-line", "end-line", "start-after", "start-at", "end-before", "end-at"),
    *("pyobject", "prepend", "append"),
)

_LABEL = rf"(?m){ITEM_MARGIN}(?P<all>\((?P<label>[^\n()]{{1,200}}+)\)=)[ \t]*+$"
_COMMENT = rf"{MARGIN}(?P<all>%(?!\}}).*)"
_ROLE = r"\{(?P<name>[a-zA-Z][\w:+-]{0,50}+)\}(?P<ticks>`{1,3}+)(?P<content>[^`]{1,500}+)(?P=ticks)"
_LINKING_ROLES: dict[str, Lookup] = {
    "ref": "label",
    "numref": "label",
    "any": "label",
    "doc": "path",
    "download": "path",
}
# These show their content as code, so it is still read as code. Any other role shows it as words.
_CODE_ROLES = ("code", "command", "file", "literal", "program", "samp")
# A label may also be an attribute, the option of a directive, a key of the front matter, or reStructuredText's.
_OTHER_LABELS = (r"\{#([^\s{}]++)", r":name: ++(.{1,200})", r"label: ++(.{1,200})", r"\.\. _`?(.{1,200}?)`?:\n")


class _FencedDirective(NamedTuple):
    name: str
    argument: str
    options: dict[str, str]
    # Where its argument starts, and what follows its options.
    argument_start: int
    content_start: int


class Sphinx(Site):
    name = "sphinx"
    title = "Sphinx"
    settings_files = ("conf.py", "myst.yml", "_toc.yml")
    signs_of_includes = (r"\{(?:literal)?include\}",)
    keeps_links_inside = True
    has_labels = True

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        settings = files.text(settings_file)
        # Other Python programs have a conf.py too.
        if settings_file.endswith(".py") and not re.search(_SPHINX_SETTING, settings):
            return None
        url = written_out(settings, "html_baseurl") or ""
        generates_pages = re.search(_MAKES_PAGES, settings) is not None
        adds_labels = re.search(_ADDS_LABELS, settings) is not None
        return cls(root, root, url, (joined(root, "_build"),), generates_pages, adds_labels)

    def holds_markdown(self, fence: Fence, content: str) -> bool:
        directive = re.match(_DIRECTIVE, fence.info)
        if directive is None or directive["name"] in _NEVER_MARKDOWN:
            return False
        return fence.run[0] == ":" or directive["name"] in _HOLDS_MARKDOWN or "```" in content

    def marks(self, page: Page) -> Iterator[Mark]:
        has_directives = page.has("{") and re.search(r"[`~:]{3} *+\{", page.text)
        for fence in page.fences if has_directives else ():
            directive = _directive_in(fence, page.text)
            if directive:
                yield from self._directive(directive, fence, page)
            elif not fence.is_closed and fence.end < len(page.text):
                # The end of the directive that it stands in closes it.
                yield fence.as_code_tag()
        for found in page.lines(_LABEL, ")="):
            if not page.is_in_code(found.start("all")):
                yield Tag(found.start("all"), found.start("all"), label=_html_id(found["label"]))
                yield Tag(*found.span("all"), label=found["label"])
        for found in page.lines(_COMMENT, "%"):
            # On another site a line may well start so. There it is passed over only if it could hold a command.
            if (self.is_known or "`" in found["all"]) and not page.is_in_code(found.start("all")):
                yield Tag(*found.span("all"))
        for found in page.find(_ROLE, "}`"):
            if not page.is_in_code(found.start()):
                yield from self._role(found)

    def _directive(self, directive: _FencedDirective, fence: Fence, page: Page) -> Iterator[Mark]:
        name, argument, options, argument_start, content_start = directive
        label = options.get("name") or options.get("label")
        if label:
            yield Tag(fence.start, fence.start, label=label)
        if name in ("include", "literalinclude") and argument:
            is_code = name == "literalinclude" or "literal" in options or "code" in options
            yield Directive(
                self.name,
                name,
                argument,
                fence.start,
                fence.end,
                tuple((option, options[option]) for option in _PART_OPTIONS if option in options),
                language=(options.get("language") or options.get("code", "")) if is_code else None,
                keeps_own_links="relative-docs" in options or "relative-images" in options,
            )
        elif name in _CODE:
            yield CodeTag(fence.start, fence.end, content_start, fence.content_end, argument.partition(" ")[0])
        elif name == "toctree":
            yield from _toctree(fence, content_start, page.text)
        elif name in ("image", "figure") or fence.holds_markdown:
            is_image = name in ("image", "figure")
            line_end = argument_start + len(argument)
            yield Tag(fence.start, line_end if is_image else argument_start)
            yield Tag(fence.content_start, max(content_start - 1, fence.content_start))
            yield Tag(fence.content_end, fence.end)
            if name != "only":
                yield from _rubrics(page, content_start, fence.content_end)

    def _role(self, found: re.Match[str]) -> Iterator[Tag]:
        name = found["name"].removeprefix("std:")
        words, target = _words_and_target(found["content"])
        if name in _LINKING_ROLES:
            lookup = "root" if target.startswith("/") else _LINKING_ROLES[name]
            yield Tag(*found.span(), words, target, lookup)
        elif self.is_known and name in _CODE_ROLES:
            yield Tag(found.start(), found.start("ticks"))
        elif self.is_known:
            yield Tag(*found.span(), words)

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        if directive.path.startswith("/"):
            return Locations([joined(self.folder, directive.path)])
        # Sphinx starts from the page, even in an included file. mystmd starts from that file.
        return Locations([joined(folder, directive.path) for folder in (origin.page_folder, origin.folder)])

    @staticmethod
    def part_of(text: str, directive: Directive) -> str | None:
        options = dict(directive.options)
        has_options_of_include = directive.form == "include" and not options.keys() & {"lines", "start-at", "end-at"}
        return (_included_part if has_options_of_include else _literal_part)(text, options) or None

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        # The first is what the built page has, and the second what MyST lets a link say.
        if self.is_known:
            yield _section_ids(headings)
        yield numbered(headings, lambda heading: slug(heading.title))

    def labels_in(self, text: str) -> Iterator[str]:
        yield from (found["label"] for found in Page(text).lines(_LABEL, ")="))
        # The other forms mean something else on other sites.
        for pattern in _OTHER_LABELS if self.is_known else ():
            yield from (label.strip(" \"'") for label in re.findall(pattern, text))

    def destination(self, href: str) -> str:
        return re.sub(r"\A(?:project|path):", "", href)


def _directive_in(fence: Fence, text: str) -> _FencedDirective | None:
    found = re.match(_DIRECTIVE, fence.info)
    if found is None:
        return None
    block = re.compile(_OPTIONS).match(text, fence.content_start, fence.content_end)
    options = {}
    for option in re.finditer(_OPTION, block[0] if block else ""):
        value = option["value"].strip()
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        options[option["name"]] = value[1:-1] if is_quoted else value
    argument_start = text.index(fence.info, fence.start) + found.start("argument")
    content_start = block.end() if block else fence.content_start
    return _FencedDirective(found["name"], found["argument"], options, argument_start, content_start)


def _words_and_target(content: str) -> tuple[str, str]:
    """Takes `the guide <db/failover>` apart."""
    words, bracket, target = " ".join(content.split()).rpartition("<")
    if not bracket or not target.endswith(">"):
        return content, content.strip()
    return words.strip(), target[:-1]


def _toctree(fence: Fence, content_start: int, text: str) -> Iterator[Tag]:
    yield Tag(fence.start, max(content_start - 1, fence.start))
    for entry in re.compile(r"[^\s>].*").finditer(text, content_start, fence.content_end):
        words, target = _words_and_target(entry[0])
        is_page = "*" not in target and target not in ("self", "genindex", "modindex", "search")
        yield Tag(*entry.span(), words, target if is_page else None, "root" if target.startswith("/") else "path")
    yield Tag(fence.content_end, fence.end)


def _rubrics(page: Page, start: int, end: int) -> Iterator[Tag]:
    """A heading inside a directive is shown in bold, and starts no section."""
    for found in re.compile(rf"(?m)^{MARGIN}(?P<marker>#{{1,6}} +)(?P<title>.*)").finditer(page.text, start, end):
        if not page.is_in_code_block(found.start("marker")):
            yield Tag(*found.span("marker"), label=slug(found["title"]))


def _included_part(text: str, options: dict[str, str]) -> str | None:
    """Its lines count from 0, and its markers cut in the middle of a line."""
    first, last = (int(options[name]) if name in options else None for name in ("start-line", "end-line"))
    text = "".join(lines_of(text)[first:last])
    if options.get("start-after"):
        text = text[text.index(options["start-after"]) + len(options["start-after"]) :]
    return text[: text.index(options["end-before"])] if options.get("end-before") else text


def _literal_part(text: str, options: dict[str, str]) -> str | None:
    """Its markers take whole lines, and `lines` counts from what they leave."""
    lines = _python_object(text, options["pyobject"]) if "pyobject" in options else lines_of(text)
    start = options.get("start-at") or options.get("start-after")
    if start:
        lines = lines[[start in line for line in lines].index(True) + ("start-at" not in options) :]
    if options.get("end-at"):
        lines = lines[: [options["end-at"] in line for line in lines].index(True) + 1]
    elif options.get("end-before"):
        # It passes over the first line, which may be the marker of the start.
        lines = lines[: [options["end-before"] in line for line in lines].index(True, 1)]
    if "lines" in options:
        lines = numbered_lines(lines, options["lines"])
    before, after = (options[name] + "\n" if name in options else "" for name in ("prepend", "append"))
    return before + "".join(lines) + after if lines else None


def _python_object(text: str, dotted_name: str) -> list[str]:
    """Takes a class or a function by its indentation. Raises ValueError."""
    for name in dotted_name.split("."):
        found = re.search(rf"(?m)^( *)(?:async +)?(?:def|class) +{re.escape(name)}\b.*\n(?:\1[ )\t].*\n?|\n)*", text)
        if found is None:
            raise ValueError(name)
        text = found[0]
    return lines_of(textwrap.dedent(text).rstrip() + "\n")


def _section_ids(headings: Sequence[Heading]) -> Anchors:
    """It numbers a heading that is a repeat, or that has no Latin letter: id1, id2."""
    taken = set()
    unnamed = 0
    for index, heading in enumerate(headings):
        anchor = _html_id(heading.title)
        if not anchor or anchor in taken:
            unnamed += 1
            anchor = f"id{unnamed}"
        taken.add(anchor)
        yield anchor, index


def _html_id(name: str) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", in_ascii(re.sub("[’–—]", "-", name)).lower())
    return re.sub(r"^[-0-9]+", "", words).rstrip("-")
