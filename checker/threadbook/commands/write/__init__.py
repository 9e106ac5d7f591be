"""Writing to a book: new, tell, rename, publish and save."""
