"""The book as a Model Context Protocol server."""
