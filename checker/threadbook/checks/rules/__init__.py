"""The rules. Each is one function with the `rule` decorator, in any module here."""
