import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "rasid", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("rasid")
# A shell's background job ignores Ctrl-C, and would hand that down to the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora, which are not part of the project."""
    if not os.environ.get("RASID_CORPORA"):
        pytest.skip("RASID_CORPORA does not name a folder of corpora")
    return Path(os.environ["RASID_CORPORA"])
