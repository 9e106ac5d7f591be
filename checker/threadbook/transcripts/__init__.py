"""Clients' sessions and exports, read as a stream of messages and written as Markdown."""
