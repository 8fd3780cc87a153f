"""One source over time, the registry of sources, incidents and stored state."""
