"""What the core commands do. `cli` only parses their options and prints their results."""
