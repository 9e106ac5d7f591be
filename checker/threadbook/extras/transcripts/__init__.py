"""Reading the sessions and exports of AI clients, and storing them as Markdown."""
