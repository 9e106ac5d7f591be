"""The commands that resolve findings: `check --fix`, `redact` and `waive`."""
