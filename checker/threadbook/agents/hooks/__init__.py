"""What a client's hooks do. All that an unrelated tool call runs avoids `re`, `typing` and `pathlib`."""
