"""A conversation on a book that outlasts sessions and context windows."""
