"""What the records say together: which entry stands, in what order, and who knew what when."""
