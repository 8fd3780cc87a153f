import os

import pytest


def lacking(reason):
    """Skip a test for want of something that only root can provide. CI must provide it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
