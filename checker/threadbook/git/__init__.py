"""Everything that runs git: opening a workspace, reading snapshots and history, committing, and hooks."""
