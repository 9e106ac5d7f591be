"""Following append-only text through history: what was lost, and whether it came back."""
