"""The compiled code, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

WARM_UP_IS_COMPLETE = """
import gc
from numba.core.dispatcher import Dispatcher
from rasid import Article, Correction, Engine, Policy, load_model, sample
from rasid.engine import warm_up

def compiled():
    return {(each.__name__, len(each.signatures)) for each in gc.get_objects() if isinstance(each, Dispatcher)}

warm_up(load_model())
before, engine = compiled(), Engine(Policy(false_alarm_rate=0.1))
articles = [Article(each["id"], each["source"], each["text"], each["title"]) for each in sample.records()]
for part in (articles[:1], articles[1:1000], articles[1000:]):
    engine.process(part)
    for source in list(engine.judge.sources()):
        engine.correct(Correction("accept", source))
        engine.judge.load(engine.judge.dump(source))
assert compiled() == before, compiled() - before
"""


def test_after_warm_up_nothing_is_left_to_compile():
    done = subprocess.run([sys.executable, "-c", WARM_UP_IS_COMPLETE], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_arbitrary_text_stays_within_bounds():
    command = [sys.executable, "-m", "pytest", "-q", str(Path(__file__).with_name("bounds_checked.py"))]
    done = subprocess.run(command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


KERNEL = """
import rasid_trial.values
from rasid.compiled import kernel
from . import values
from .values import (
    Column,
    TABLE as ALIAS,
)

@kernel
def inner():
    return ALIAS[0]

@kernel
def total():
    return inner() + values.ONE + rasid_trial.values.TWO + Column.LAST.value
"""
VALUES = """
import enum, numpy
ONE, TWO, TABLE, Column = {0}, {1}, numpy.array([{2}]), enum.IntEnum("Column", {{"LAST": {3}}})
"""


def test_a_kernel_is_compiled_again_when_a_value_from_another_file_changes_and_only_then(tmp_path):
    (package := tmp_path / "rasid_trial").mkdir()
    (package / "kernels.py").write_text(KERNEL)
    script = "from rasid_trial.kernels import total; print(total(), len(total.stats.cache_hits))"
    seen = []
    for values in [(0, 0, 0, 0), (0, 0, 0, 0), (1, 0, 0, 0), (1, 2, 0, 0), (1, 2, 4, 0), (1, 2, 4, 8)]:
        (package / "values.py").write_text(VALUES.format(*values))
        done = subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True)
        seen.append(done.stdout.strip() or done.stderr)
    assert seen == ["0 0", "0 1", "1 0", "3 0", "7 0", "15 0"]
