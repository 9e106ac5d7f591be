"""Local search by words, facts, links and meaning."""
