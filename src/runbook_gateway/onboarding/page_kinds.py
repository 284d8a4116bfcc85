"""Which pages belong to a manual, and which only describe the repository or its code."""

import posixpath
import re

from runbook_gateway.ids import is_markdown, is_unsupported, page_name

_TEMPLATE = re.compile(r"_?(?:(?:run|play)book[-_ ])?template|example", re.IGNORECASE)
_BOILERPLATE = re.compile(
    r"change-?log|changes|history|contributing|contributors|authors|maintainers|licen[cs]e|notice"
    r"|code[-_]of[-_]conduct|governance|agents|claude|gemini",
    re.IGNORECASE,
)
# In lower case, these could be runbooks.
_BOILERPLATE_IN_CAPITALS = ("SECURITY", "SUPPORT", "ADOPTERS", "USERS", "ROADMAP", "LICENSING", "DESIGN")
_SAMPLES_FOLDER = re.compile(r"tests?|testdata|e2e|fixtures?|__\w+__|examples?|samples?", re.IGNORECASE)
# The gateway does not even list these, as it does .rst and .adoc. They are only counted.
_OTHER_MARKUP = re.compile(r"\.(asciidoc|qmd|rmd|textile|mediawiki|creole|rdoc)\Z", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|svg|webp|ico|drawio)\Z", re.IGNORECASE)


def name_of(path: str) -> str:
    """The name of docs/db.md is `db`."""
    return posixpath.basename(page_name(path))


def is_readme(path: str) -> bool:
    return name_of(path).lower() == "readme"


def is_boilerplate(path: str) -> bool:
    name = name_of(path)
    return _BOILERPLATE.fullmatch(name) is not None or name in _BOILERPLATE_IN_CAPITALS


def is_template(path: str) -> bool:
    """Only the file's own name counts: a folder called `templates` may hold the runbooks of a service of that name."""
    return _TEMPLATE.fullmatch(name_of(path)) is not None


def is_sample(path: str) -> bool:
    """Tests and examples have made-up runbooks, sites and alert rules."""
    return any(_SAMPLES_FOLDER.fullmatch(folder) for folder in path.split("/")[:-1])


def is_page_in_any_format(path: str) -> bool:
    return is_markdown(path) or is_unsupported(path) or _OTHER_MARKUP.search(path) is not None


def is_code(path: str) -> bool:
    """Whatever is not a page, a page's picture or a file such as LICENSE counts as code."""
    return not (is_page_in_any_format(path) or _PICTURE.search(path) or is_boilerplate(path))


def manual_pages(files: list[str]) -> list[str]:
    """These are the pages, in any format, that could be part of a manual. A README beside code describes that code."""
    described_by_readme = {"", *(posixpath.dirname(path) for path in files if is_code(path))}
    pages = []
    for path in filter(is_page_in_any_format, files):
        if is_readme(path) and posixpath.dirname(path) in described_by_readme:
            continue
        if not is_boilerplate(path) and not is_template(path):
            pages.append(path)
    return pages
