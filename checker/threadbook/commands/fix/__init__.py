"""The ways out of a finding: check --fix, redact and waive."""
