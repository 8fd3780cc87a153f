"""What operators' commands and the console send to a running deployment, and read from it."""
