"""The tables in which the checks for duplicates and boilerplate remember what has come."""
