"""Cursor and VS Code."""

import base64
import json
from urllib.parse import urlencode

from runbook_gateway.assistants.entries import SERVER_NAME, Assistant, HttpServer, LocalServer, Server, to_run
from runbook_gateway.assistants.hook_format import Json


class _Editor(Assistant):
    def _variable(self, name: str) -> str:
        return f"${{env:{name}}}"


class Cursor(_Editor):
    file = ".cursor/mcp.json or ~/.cursor/mcp.json"

    def _http_entry(self, server: HttpServer) -> Json:
        return self._address(server)

    def shortcut(self, server: Server) -> str:
        config = base64.b64encode(json.dumps(self._entry(server)).encode())
        query = urlencode({"name": SERVER_NAME, "config": config})
        return f"Or open this link:\ncursor://anysphere.cursor-deeplink/mcp/install?{query}"


class VsCode(_Editor):
    file = ".vscode/mcp.json"
    _servers_key = "servers"

    def _local_entry(self, server: LocalServer) -> Json:
        return {"type": "stdio", **super()._local_entry(server)}

    def shortcut(self, server: Server) -> str:
        return to_run("code", "--add-mcp", json.dumps({"name": SERVER_NAME, **self._entry(server)}))
