"""The MCP server. Private."""
