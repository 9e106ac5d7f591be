"""Proposals for the book, which wait in scratch/inbox/ until a person decides."""
