"""The notepad and the wiki, which stay out of git."""
