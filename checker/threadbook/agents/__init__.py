"""What AI clients run: hooks, the MCP server and chat."""
