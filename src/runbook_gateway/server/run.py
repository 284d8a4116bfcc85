"""Starting the server on either transport."""

import asyncio
import gc
import sys

from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.server.handlers import Handlers

# Background parsing holds the interpreter this long at a time, so it is what a read may have to wait.
_SWITCH_SECONDS = 0.0005


def run(runtime: Runtime, over_http: bool) -> None:
    """Serve until the client leaves or a signal comes. Raises SetupError."""
    if over_http:
        from runbook_gateway.server.exposure import refuse_unsafe
        from runbook_gateway.server.http import serve_http as serve

        refuse_unsafe(runtime.settings)
    else:
        from runbook_gateway.server.stdio import serve_stdio as serve
    incidents = None
    if runtime.settings.incidents:
        from runbook_gateway.server.incident_tools import IncidentTools

        incidents = IncidentTools(runtime.settings.incidents, runtime.settings.request_state_secret)
    if sys.platform == "win32":
        new_event_loop = asyncio.new_event_loop
    else:
        from uvloop import new_event_loop

    async def main() -> None:
        await serve(Handlers(runtime, incidents))

    # What exists now lives for good, so the collector need never look at it.
    gc.freeze()
    gc.set_threshold(5000)
    sys.setswitchinterval(_SWITCH_SECONDS)
    runtime.start()
    try:
        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(main())
    finally:
        runtime.stop()
