"""What a book is: its files in one snapshot, its config, its kinds and its records."""
