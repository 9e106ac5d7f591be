"""Finding what a book knows. Every index here can be deleted: the Markdown is the truth."""
