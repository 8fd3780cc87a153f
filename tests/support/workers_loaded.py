"""Importing this does the slow part of a worker's start."""

import rasid.cli.worker  # noqa: F401
import tests.support.workers  # noqa: F401
from rasid.categories.model import load_model
from rasid.worker.run import load_kernels

load_kernels(load_model())
