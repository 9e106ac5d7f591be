"""A conversation on a book that outlasts sessions, crashes and context windows."""
