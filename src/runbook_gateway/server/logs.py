"""Where a server's logs go."""

from runbook_gateway.line_queue import LineQueue
from runbook_gateway.settings import Settings
from runbook_gateway.tools.access import Caller
from runbook_gateway.usage.format import LoggedLookup
from runbook_gateway.usage.lookups import Json, lookup_of
from runbook_gateway.usage.writer import open_usage_log


class Logs:
    def __init__(self, settings: Settings, stderr: LineQueue) -> None:
        self.stderr = stderr
        self._usage = open_usage_log(settings, stderr)

    def lines_lost(self) -> dict[str, int]:
        lost = {"stderr": self.stderr.lost}
        if self._usage and self._usage.lines is not self.stderr:
            lost["usage"] = self._usage.lines.lost
        return lost

    def note_answer(self, caller: Caller, tool: str, arguments: Json, answer: Json) -> None:
        if self._usage:
            self.note_lookup(caller, lookup_of(tool, arguments, answer))

    def note_lookup(self, caller: Caller, lookup: LoggedLookup | None) -> None:
        if self._usage and lookup:
            self._usage.write(caller, lookup)

    def drain_usage(self) -> None:
        if self._usage:
            self._usage.lines.drain()
