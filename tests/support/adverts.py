"""Model-written adverts. Each has the same plan, and hardly a sentence comes twice."""

import re
from pathlib import Path

# Each block is a name and its lines. In a line, {a|b} is a choice, @ is a city and # is a number.
BLOCKS = [block.splitlines() for block in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split("\n\n")]
CAMPAIGNS = {name: lines for name, *lines in BLOCKS}
CITIES = CAMPAIGNS.pop("cities")


def advert(rng, campaign):
    """One advert of a campaign, with its choices of words, its cities and its numbers drawn afresh."""
    text = re.sub(r"\{(.*?)\}", lambda choice: rng.choice(choice[1].split("|")), " ".join(CAMPAIGNS[campaign]))
    return re.sub("[@#]", lambda mark: rng.choice(CITIES) if mark[0] == "@" else str(rng.randint(10, 900)), text)
