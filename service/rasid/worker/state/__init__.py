"""The state of the partitions that a worker holds, and its recovery."""
