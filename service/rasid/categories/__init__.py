"""Category models: their files, and inference without torch."""
