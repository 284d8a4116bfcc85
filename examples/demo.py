"""`make demo`: start the server, read a runbook through an MCP client, and be refused something else."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

RUNBOOKS = Path(__file__).resolve().parent.parent / "runbooks"


async def main() -> None:
    arguments = ["-m", "runbook_gateway", "serve", "--runbooks", str(RUNBOOKS)]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
        reading = (await client.call_tool("read_runbook", {"service": "checkout"})).structured_content
        print(f"> read_runbook checkout\n\n{reading['text']}")
        print(f"Citation: {reading['citation']} (revision {reading['revision']})\n")
        refusal = json.loads((await client.call_tool("read_runbook", {"service": "../../secret"})).content[0].text)
        print(f"> read_runbook ../../secret\n\nRefused, {refusal['error']}: {refusal['message']}")


asyncio.run(main())
