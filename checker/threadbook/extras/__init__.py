"""The optional parts. The core runs with this folder deleted."""

# For each heading of the help, its commands and their modules.
COMMANDS = {
    "Import, search and view (optional)": {
        "import": "extras.importers.cli",
        "search": "extras.search.cli",
        "site": "extras.site.cli",
    },
    "Curate (optional)": {
        "inbox": "extras.inbox.cli",
        "note": "extras.notes.cli",
        "task": "extras.tasks.cli",
    },
    "Agents (optional)": {"hook": "extras.hooks.cli", "mcp": "extras.mcp.cli", "chat": "extras.chat.cli"},
}
