"""Scrapy and wget crawl a site on loopback, and what they save scores alike."""

import json
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path

import pytest
from click.testing import CliRunner

from rasid import sample
from rasid.cli.main import main
from tests.support.saving import page

RECORDS = list(islice((each for each in sample.records() if each["source"].startswith("economy")), 80))
OPTIONS = ["--text-field", "body", "--title-field", "headline"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    names = [f"خبر-{number:02}.html" for number in range(len(RECORDS))]
    for name, record in zip(names, RECORDS, strict=True):
        (folder / name).write_text(page(record["title"], record["text"]), encoding="utf-8")
    links = "".join(f'<a href="{name}">{name}</a>' for name in names)
    (folder / "index.html").write_text(f'<html><meta charset="utf-8">{links}', encoding="utf-8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def exports(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scrapy")
    paths = [folder / f"items.{suffix}" for suffix in ("jsonl", "json", "csv")]
    settings = ["CONCURRENT_REQUESTS=1", "TELNETCONSOLE_ENABLED=0", "HTTPPROXY_ENABLED=0", "LOG_LEVEL=ERROR"]
    command = [sys.executable, "-m", "scrapy", "runspider", Path(__file__).with_name("spider.py"), "-a", f"site={site}"]
    command += [f"--set={each}" for each in settings] + [f"--output={path}" for path in paths]
    subprocess.run(command, check=True, cwd=folder)
    return paths


def verdicts(*arguments):
    result = CliRunner().invoke(main, ["score", *map(str, arguments)], catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_scrapys_three_exports_score_alike(exports):
    lines, array, table = (verdicts(path, *OPTIONS) for path in exports)
    assert lines == array == table
    assert sorted(each["title"] for each in lines) == sorted(each["title"] for each in RECORDS)
    assert sum(each["status"] == "scored" for each in lines) >= 25


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_a_warc_from_wget_scores_as_the_spiders_items_do(exports, tmp_path):
    expected = verdicts(exports[0], *OPTIONS)
    command = ["wget", "--no-config", "--no-proxy", "--quiet", "--warc-file=site", *(each["url"] for each in expected)]
    subprocess.run(command, check=True, cwd=tmp_path)
    assert verdicts(tmp_path / "site.warc.gz") == expected
