"""The rules. Each is one function with the decorator `rule`."""
