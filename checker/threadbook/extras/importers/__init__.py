"""Importing notes and conversations from other tools."""
