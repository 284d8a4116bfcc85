"""A one-tool Python server that returns a fixed reading. Usage: one_tool.py mcp|fastmcp READING.json [PORT]"""

import json
import sys
from pathlib import Path
from typing import Any

library, file, *port = sys.argv[1:]
reading = json.loads(Path(file).read_text())
if library == "fastmcp":
    from fastmcp import FastMCP as Server
else:
    from mcp.server import MCPServer as Server
server = Server("peer")


@server.tool()
async def read_runbook(service: str, runbook: str = "") -> dict[str, Any]:
    return reading


if port:
    options = {"stateless_http": True, "json_response": True, "uvicorn_config": {"access_log": False}}
    server.run("http", host="127.0.0.1", port=int(port[0]), show_banner=False, **options)
else:
    server.run()
