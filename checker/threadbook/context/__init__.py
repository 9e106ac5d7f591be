"""What a session, or a person at a glance, needs to see of a book."""
