"""`rasid feed` with a table, on a cluster that has no topics yet."""

from itertools import islice

import pytest

from rasid import sample
from tests.support import saving
from tests.support.workers import Forked

pytestmark = pytest.mark.kafka


def test_a_table_that_is_fed_first_is_judged_by_a_worker_that_starts_later(deploy, tmp_path):
    records = [{"Title": each["title"], "Body": each["text"]} for each in islice(sample.records(), 20)]
    deployment, path = deploy(input_partitions=None), saving.save(tmp_path, "excel.csv", records)
    refused = deployment.command("feed", path)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert "Created the topic" in deployment.command("feed", path, "--text-field", "body").stderr
    deployment.start(Forked).ready()
    deployment.settle()
    found = [(each["source"], each["title"], each["status"]) for each in deployment.outputs("verdicts")]
    assert found == [("excel", each["Title"], "warming") for each in records]
