"""Which parts of a command are the runbooks' business: destructive ones, and those of a program that they use."""

from runbook_gateway.documents.commands.calls import Call
from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.hooks.command_index import CommandIndex
from runbook_gateway.hooks.exemptions import Exemptions
from runbook_gateway.hooks.file_edits import is_local_edit
from runbook_gateway.hooks.nesting import SHELLS, all_calls


class GuardScope:
    def __init__(self, index: CommandIndex, exemptions: Exemptions, is_partial: bool) -> None:
        """`is_partial` says that some runbooks could not be read, so they may use any program."""
        self._index = index
        self._exemptions = exemptions
        self._is_partial = is_partial

    def is_guarded(self, call: Call, command: str) -> bool:
        """`command` is the text that the call stands in."""
        if self._exemptions.cover(call):
            return False
        if self._is_partial or is_destructive(call.source):
            return True
        if is_local_edit(call):
            # A runbook that filters a log through sed has no bearing on an edit to a source file.
            return any(map(is_local_edit, self._index.uses(call.program)))
        if is_fed(call, command) and self._has_guarded_input(call, command):
            return True
        return self._runs_a_runbooks_program(call.source)

    def _has_guarded_input(self, call: Call, command: str) -> bool:
        # The input may be the worst of it, as in `echo 'DROP TABLE t' | psql`.
        if is_destructive(command):
            return True
        if call.program not in (*SHELLS, "ssh"):
            return False
        is_unseen_script = call.is_fed and not call.handed_on
        here_document = command.partition("\n")[2]
        return is_unseen_script or self._runs_a_runbooks_program(here_document)

    def _runs_a_runbooks_program(self, command: str) -> bool:
        for call in all_calls(command):
            # `bash build.sh` is a use of that script, and not of Bash.
            is_mere_shell = call.program in SHELLS and bool(call.handed_on)
            if not is_mere_shell and not self._exemptions.cover(call) and any(self._index.uses(call.program)):
                return True
        return False


def is_fed(call: Call, command: str) -> bool:
    """Tells whether a pipe leads into the call, or a here-document may."""
    return call.is_fed or "<<" in command
