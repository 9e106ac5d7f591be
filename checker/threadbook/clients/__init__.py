"""AI clients: their settings, their hooks' payloads, and models as back ends."""
