"""The tasks of a book: the checklist in tasks.md, and who holds or approved each."""
