"""Models that a turn can be sent to: clients' programs, and HTTP servers."""
