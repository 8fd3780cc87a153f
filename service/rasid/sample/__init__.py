"""Model-written Arabic for the demo and the tests. Its sources, events and figures are made up.

>>> from random import Random
>>> article(Random(1), "sport", words=100) == article(Random(1), "sport", words=100)
True
"""

from rasid.sample.stream import records
from rasid.sample.writer import DESKS, JUNK, PASSAGES, Story, article, junk, passage, story

__all__ = ["DESKS", "JUNK", "PASSAGES", "Story", "article", "junk", "passage", "records", "story"]
