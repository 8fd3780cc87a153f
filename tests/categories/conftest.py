from pathlib import Path

import pytest

from rasid.categories.model import BUNDLED, load_model

DATA = Path(__file__).with_name("data")


@pytest.fixture(scope="session", params=[BUNDLED, DATA / "linear-1.model", DATA / "dbn-1.model"], ids=lambda p: p.stem)
def model(request):
    return load_model(request.param)


@pytest.fixture(scope="session")
def bundled():
    return load_model()
