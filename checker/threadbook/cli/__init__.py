"""The command line: thin, with one module for each command, loaded when it is called."""
