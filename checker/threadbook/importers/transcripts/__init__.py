"""Transcripts brought into a book, by `import` and by `chat`."""
