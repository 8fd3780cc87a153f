"""`python -m rasid.sample` writes the sample as JSON Lines."""

import sys

import msgspec

from rasid.sample import records

if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(list(records())))
