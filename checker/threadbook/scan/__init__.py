"""Finding credentials and personal data in bytes, masking them, and counting tokens."""
