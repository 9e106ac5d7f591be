"""The command line: it parses options and prints results. A module is loaded when its command is called."""
