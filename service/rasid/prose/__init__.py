"""What a text shows by itself, whatever its source: garbling, lists, markup and repeats."""
