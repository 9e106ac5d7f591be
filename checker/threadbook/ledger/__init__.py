"""What the records say together: which entries are in force, in what order, and who knew what when."""
