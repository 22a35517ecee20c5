"""What an agent can call, and what it is handed unasked: the tools, the snapshot and auto-recall."""
