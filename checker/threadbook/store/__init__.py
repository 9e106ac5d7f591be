"""Keeping bytes safely on disk."""
