"""A step of the image's build: writes the bytecode of all that the commands import, and compiles the kernels."""

import pkgutil
from importlib import import_module

import rasid
from rasid.categories.model import load_model
from rasid.worker.run import load_kernels

for module in pkgutil.walk_packages(rasid.__path__, "rasid."):
    # Training needs the `train` extra.
    if not module.name.startswith(("rasid.training", "rasid.__main__")):
        import_module(module.name)

load_kernels(load_model())
