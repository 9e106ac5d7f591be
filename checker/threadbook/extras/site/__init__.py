"""The book as one offline web page."""
