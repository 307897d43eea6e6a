"""Tools that work on IR of any dialect, and on the files that hold it."""
