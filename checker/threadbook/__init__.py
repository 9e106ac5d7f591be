"""A project memory made of Markdown and git, and a checker that proves it sound."""

__all__: list[str] = []
