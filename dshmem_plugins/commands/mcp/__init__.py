"""`dshmem mcp`: the memory as an MCP server."""
