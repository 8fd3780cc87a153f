"""From what a crawler wrote to an `Article`: formats, sources, HTML and files."""
