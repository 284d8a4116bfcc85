"""Starting the server on either transport."""

import asyncio
import gc
import sys
from typing import TYPE_CHECKING

from runbook_gateway.line_queue import LineQueue
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.server.logs import Logs
from runbook_gateway.server.protocol.handlers import Handlers
from runbook_gateway.settings import Settings

if TYPE_CHECKING:
    from runbook_gateway.server.protocol.incident_tools import IncidentTools

# Background parsing holds the interpreter this long at a time, so it is what a read may have to wait.
_SWITCH_SECONDS = 0.0005
# Above what one request allocates, so that most garbage is gone before the collector looks.
_OBJECTS_BETWEEN_COLLECTIONS = 5000


def run(runtime: Runtime, over_http: bool, stderr: LineQueue) -> None:
    """Serve until the client leaves or a signal comes. Raises SetupError."""
    if over_http:
        from runbook_gateway.server.http.exposure import refuse_unsafe
        from runbook_gateway.server.http.serving import serve_http as serve

        refuse_unsafe(runtime.settings)
    else:
        from runbook_gateway.server.stdio.serving import serve_stdio as serve
    if sys.platform == "win32":
        new_event_loop = asyncio.new_event_loop
    else:
        from uvloop import new_event_loop
    incidents = _incident_tools(runtime.settings, over_http)
    logs = Logs(runtime.settings, stderr)

    async def main() -> None:
        await serve(Handlers(runtime, logs, incidents))

    # What exists now lives for good, so the collector need never look at it.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    runtime.start()
    try:
        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(main())
    finally:
        runtime.stop()
        logs.drain_usage()


def _incident_tools(settings: Settings, over_http: bool) -> "IncidentTools | None":
    if not settings.incidents:
        return None
    from runbook_gateway.server.protocol.incident_tools import IncidentTools

    return IncidentTools(settings, over_http)
