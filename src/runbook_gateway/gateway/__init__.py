"""The answers that one caller may get. The MCP server and the CLI both ask here."""
