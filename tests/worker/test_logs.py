import json
import logging

import pytest

from rasid.worker.monitoring import logs

log = logging.getLogger("rasid.worker.test")


@pytest.fixture(autouse=True)
def own_handlers(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    levels = {name: logging.getLogger(name).level for name in (None, "rasid")}
    yield
    logging.captureWarnings(False)
    for name, level in levels.items():
        logging.getLogger(name).setLevel(level)


def test_a_repeated_warning_is_counted_not_printed(capsys, monkeypatch):
    logs.set_up("info", "json")
    for number in range(101):
        monkeypatch.setattr(logs, "REPEAT_SECONDS", 0 if number == 100 else 60)
        log.warning("dead letter", extra={"offset": number})
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    assert [(line["offset"], line.get("left_out")) for line in lines] == [(0, None), (100, 99)]


def test_the_libraries_never_log_below_warning(capsys):
    logs.set_up("debug", "json")
    logging.getLogger("aiokafka.conn").debug("Request: %s", "a password")
    log.debug("ours")
    assert [json.loads(line)["event"] for line in capsys.readouterr().err.splitlines()] == ["ours"]


def test_an_unforeseen_error_shows_where_it_was_but_not_what_it_quotes(capsys):
    logs.set_up("info", "json")
    try:
        int("the text of an article")
    except ValueError:
        log.exception("failed")
    line = capsys.readouterr().err
    assert "text of an article" not in line
    assert json.loads(line)["error"] == "ValueError"
    assert __file__ in json.loads(line)["stack"][0]


@pytest.mark.parametrize("style", ["json", "text"])
def test_a_sources_name_cannot_drive_a_terminal_or_forge_a_line(style, capsys):
    logs.set_up("info", style)
    log.info("incident opened", extra={"source": "a\x1b[2J\n\x9b\u202eb"})
    assert capsys.readouterr().err.removesuffix("\n").isprintable()
