"""Proving from git's history that no append-only file has lost text."""
