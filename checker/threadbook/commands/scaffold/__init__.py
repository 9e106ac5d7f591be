"""Making and updating a book from the template: init, update and doctor."""
