"""Commands that only edit files in the working folder or a temporary one, as the assistant's own tools could."""

import posixpath

from runbook_gateway.documents.commands.calls import Call
from runbook_gateway.hooks.read_only import is_standard_reader

_FILE_TOOLS = frozenset("chmod cp ln mkdir mv patch sed tar tee touch unzip".split())
_NOT_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr")
_TEMPORARY_FOLDERS = ("/tmp/", "/var/tmp/", "$TMPDIR/")


def files_written_by(call: Call) -> list[str]:
    """Gives the files that its output is sent to."""
    return [path for path in call.writes if path not in _NOT_FILES]


def is_local_edit(call: Call) -> bool:
    """`sed -i s/a/b/ app.py` and `echo x > /tmp/notes` are such edits. `echo 1 > /proc/sys/x` is not."""
    paths = files_written_by(call)
    if call.handed_on or call.source.startswith(("sudo ", "doas ")):
        return False
    if not call.words or is_standard_reader((call.program, *call.words[1:])):
        return bool(paths) and all(map(_is_local, paths))
    return call.program in _FILE_TOOLS and all(map(_is_local, [*paths, *call.words[1:]]))


def _is_local(path: str) -> bool:
    path = posixpath.normpath(path)
    return path.startswith(_TEMPORARY_FOLDERS) or not path.startswith(("/", "~", "$", "..", "`"))
