"""MCP's methods, which are the same on both transports."""
