"""The kinds of Markdown file, which a file's name tells apart."""

from typing import Literal

# A skill is plain Markdown whose front matter calls its title `name`. Text is a script or the like: all code.
Dialect = Literal["markdown", "skill", "mdx", "erb", "text"]


def dialect_of(path: str) -> Dialect:
    name = path.rpartition("/")[2].lower()
    if name.endswith(".mdx"):
        return "mdx"
    if name.endswith(".erb"):
        return "erb"
    if name == "skill.md":
        return "skill"
    return "markdown"
