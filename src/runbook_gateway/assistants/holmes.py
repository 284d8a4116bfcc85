"""HolmesGPT."""

from runbook_gateway.assistants.entries import SERVER_NAME, Assistant, HttpServer, LocalServer, Server
from runbook_gateway.assistants.hook_format import Json
from runbook_gateway.tools.instructions import INSTRUCTIONS


class Holmes(Assistant):
    file = "~/.holmes/config.yaml"

    def file_text(self, server: Server) -> str:
        import yaml  # every hook call imports this module, and should not pay for that

        entry = {
            "description": "The team's runbooks, with cited revisions",
            # HolmesGPT never shows the model a server's own instructions.
            "llm_instructions": INSTRUCTIONS,
            "config": self._entry(server),
        }
        return yaml.safe_dump({"mcp_servers": {SERVER_NAME: entry}}, sort_keys=False, allow_unicode=True).rstrip()

    def _local_entry(self, server: LocalServer) -> Json:
        return {"mode": "stdio", **super()._local_entry(server)}

    def _http_entry(self, server: HttpServer) -> Json:
        return {"mode": "streamable-http", **self._address(server)}

    def _variable(self, name: str) -> str:
        return f"{{{{ env.{name} }}}}"
