"""One module for each type of file. `opening` chooses among them, and each gives a file's records."""
