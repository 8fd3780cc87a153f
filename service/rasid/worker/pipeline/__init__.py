"""The path of a record through the worker: fetching, the two stages, and writing."""
