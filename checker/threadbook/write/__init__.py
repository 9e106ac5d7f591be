"""Commands that change a book. None of them loses text, even when it is killed."""
