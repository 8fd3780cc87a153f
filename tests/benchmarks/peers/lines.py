"""How the peers read files."""

import sys
from itertools import islice
from pathlib import Path


def batches(files, size):
    """The lines of each file in turn, `size` at a time. `-` is standard input."""
    for name in files:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb", 2**20) as file:
            while batch := list(islice(file, size)):
                yield batch
