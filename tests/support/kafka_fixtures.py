"""Fixtures for a folder of tests on real Kafka. Its conftest.py imports them, and so gets a broker of its own."""

from contextlib import ExitStack

import pytest

from tests.support.kafka import Kafka
from tests.support.workers import Deployment


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def deploy(kafka, tmp_path):
    """Makes deployments on the shared broker, whose workers end with the test."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Deployment(kafka, tmp_path, **settings))
