"""How far an article lies from its source, and when a source has changed."""
