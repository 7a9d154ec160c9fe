"""The MCP memory server."""
