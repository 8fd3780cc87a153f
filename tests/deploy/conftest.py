import shutil
import subprocess

import pytest

from tests.deploy.needs import lacking


@pytest.fixture(scope="session")
def promtool():
    """Runs promtool, and fails the test with its words if it objects."""
    if not shutil.which("promtool"):
        lacking("promtool is not on PATH; Debian's package prometheus has it, and conda-forge's does not")

    def run(*arguments, stdin=None):
        result = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run
