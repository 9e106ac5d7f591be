"""Pure functions of bytes that find credentials and personal data, and the token counter."""
