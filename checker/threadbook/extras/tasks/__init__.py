"""The task list, and the runner that has a client do approved tasks."""
