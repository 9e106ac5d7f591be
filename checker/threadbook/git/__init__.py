"""The only code that runs git: snapshots, history and commit messages."""
