"""How well the parts of an article fit together: the measures behind the title and passage checks."""
