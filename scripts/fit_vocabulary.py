"""Rebuild the list of common words that weighs shared vocabulary.

    python scripts/fit_vocabulary.py sanad_khaleej.jsonl.xz hespress_2020.jsonl.xz ant_v1_jawhara.jsonl.xz

Stored windows name words by their place in this list, so a different list needs a new state format.
"""

import json
import sys
from pathlib import Path

import rasid.baseline
from rasid.arabic.scan import scan
from rasid.baseline.vocabulary import fit_vocabulary
from rasid.intake.files import batches

scans = (scan([json.loads(line.value)["text"] for line in batch]) for batch in batches(sys.argv[1:]))
Path(rasid.baseline.__file__).with_name("vocabulary.bin").write_bytes(fit_vocabulary(scans))
