"""Bringing notes that were kept another way into a book."""
