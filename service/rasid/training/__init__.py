"""Training category models. Needs the `train` extra."""
