"""What a generator finds in a page: the stretches that its site does not show as they are written."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

# How a link's target is looked up: as a forge would, by a page's name, from the site's root, or among its labels.
Lookup = Literal["path", "name", "root", "label"]


class Tag(NamedTuple):
    """A tag, a role or a comment. Offsets here are into the text that holds it."""

    start: int
    end: int
    # The words that a reader sees in its place.
    shows: str = ""
    # Where it leads, if it is a link or stands at the start of a link's destination.
    target: str | None = None
    lookup: Lookup = "path"
    # The anchor that it gives to what follows it.
    label: str | None = None


class Rewrite(NamedTuple):
    """Text that is replaced before the Markdown is read, such as Liquid's {% raw %}, which is replaced by nothing."""

    start: int
    end: int
    markdown: str = ""


class CodeTag(NamedTuple):
    """A code block that is written as a pair of tags, or as a directive."""

    start: int
    end: int
    code_start: int
    code_end: int
    language: str


@dataclass(frozen=True, slots=True)
class Directive:
    """A place where a page includes a file."""

    # The generator whose syntax it is, and which of its syntaxes. The generator is None if we do not know the tag.
    generator: str | None
    form: str
    # The file, as written.
    path: str
    start: int
    end: int
    # Which part of the file it takes, in its generator's own terms.
    options: tuple[tuple[str, str], ...] = ()
    # False where it may be an example, or something that the site's theme supplies. Then it counts only if it resolves.
    is_certain: bool = True
    is_in_code: bool = False
    # Where it shows the file as a code block, that block's language. If that is empty, the file's name says.
    language: str | None = None
    # Whether the file's relative links start from its own folder. Otherwise its text is pasted in as it is.
    keeps_own_links: bool = False
    # Whether the generator looks for its includes in the file even if that is a script.
    nests_in_scripts: bool = False

    def option(self, name: str) -> str | None:
        return dict(self.options).get(name)


Mark = Tag | Rewrite | CodeTag | Directive
