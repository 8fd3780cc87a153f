"""Importing this does the slow part of a worker's start."""

import rasid.cli.worker
import rasid.worker.run  # noqa: F401
import tests.support.workers  # noqa: F401
from rasid.categories.model import load_model
from rasid.engine import warm_up
from rasid.intake import html

warm_up(load_model())
html.warm_up()
