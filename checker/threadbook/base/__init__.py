"""What every other part builds on: errors, text, Markdown, YAML, safe file writes and the cache."""
