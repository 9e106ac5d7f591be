"""Markdown and YAML as people write them, parsed with their source lines."""
