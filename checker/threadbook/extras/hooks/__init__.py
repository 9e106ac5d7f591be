"""Hooks for AI clients: they load the book, guard it, and keep checkpoints."""
