"""Reading a book: context, show and status."""
