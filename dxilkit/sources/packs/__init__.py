"""One module for each format. Its `read(source)` yields items, and members that are read in their turn."""
