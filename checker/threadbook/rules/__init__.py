"""The rules, one module for each family. A rule reads a `Subject` and yields `Finding`s."""
