"""Making a book and wiring it into a repository."""
