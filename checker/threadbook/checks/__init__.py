"""The checker: its engine, its rules and its reports."""
