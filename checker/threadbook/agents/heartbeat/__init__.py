"""`task run`: one bounded turn on one approved task."""
