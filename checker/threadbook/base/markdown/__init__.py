"""Reading Markdown as Obsidian and GitHub do, and editing it without changing any other byte."""
