"""Importing notes and conversations that were kept another way."""
