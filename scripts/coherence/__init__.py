"""Fits the model of the title and passage checks."""
