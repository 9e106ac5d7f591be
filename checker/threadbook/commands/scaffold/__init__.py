"""Creating a book from the template, updating it, and checking how it is set up."""
