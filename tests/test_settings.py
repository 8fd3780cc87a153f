import json
import os
import re
from pathlib import Path

import pytest
from pydantic import SecretStr

from rasid.cli.options import load_settings
from rasid.errors import RasidError
from rasid.policy import Policy
from rasid.settings import Input, Settings

DOCS = Path(__file__).parent.parent / "docs"
CRAWLERS = """
format = "news-please"
inputs = ["news", { topic = "feeds", format = "mine", suffix = "#rss" }]
aliases = { "m.example.com" = "example.com" }

[formats.mine]
url = "link"
text = ["story.body", "teaser"]
"""


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("RASID_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def toml(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "rasid.toml").write_bytes(text.encode(encoding))
        return tmp_path / "rasid.toml"

    return write


def test_the_defaults_are_the_engines():
    settings = Settings.load()
    assert (settings.policy(), settings.inputs) == (Policy(), [Input(topic="articles")])


def test_flags_beat_variables_which_beat_the_file(toml, monkeypatch):
    config = toml('window = 100\nmax_sources = 7\nmetric = "cosine"\nfalse_alarm_rates = { a = 0.01, b = 0.01 }')
    monkeypatch.setenv("RASID_WINDOW", "200")
    monkeypatch.setenv("RASID_METRIC", "cityblock")
    monkeypatch.setenv("RASID_MAX_SOURCES", "")
    monkeypatch.setenv("RASID_FALSE_ALARM_RATES", '{"b": 0.02}')
    policy = Settings.load(config, metric="chebyshev", window=None, inputs=()).policy()
    assert policy == Policy(metric="chebyshev", window=200, max_sources=7, false_alarm_rates={"a": 0.01, "b": 0.02})


@pytest.mark.parametrize("value", ["a, b:nutch:#x", '["a", {"topic": "b", "format": "nutch", "suffix": "#x"}]'])
def test_inputs_in_a_variable(value, monkeypatch):
    monkeypatch.setenv("RASID_INPUTS", value)
    assert Settings.load().inputs == [Input(topic="a"), Input(topic="b", format="nutch", suffix="#x")]


def test_each_input_has_its_reader(toml):
    settings = Settings.load(toml(CRAWLERS))
    record = json.dumps({"url": "//m.example.com", "link": "//m.example.com", "maintext": "أ", "teaser": "ب"}).encode()
    found = {topic: settings.reader(topic).read(record) for topic in ("news", "feeds", None)}
    assert {topic: (article.source, article.text) for topic, article in found.items()} == {
        "news": ("example.com", "أ"),
        "feeds": ("example.com#rss", "ب"),
        None: ("example.com", "أ"),
    }
    with pytest.raises(RasidError, match="the inputs are news, feeds"):
        settings.reader("other")


def test_an_only_input_is_the_default_and_a_format_overrides_it(toml):
    settings = Settings.load(toml('inputs = ["pages:nutch"]'))
    assert settings.reader().mapping == settings.mapping("nutch")
    assert settings.reader(format="trafilatura").mapping == settings.mapping("trafilatura")


def test_a_file_saved_on_windows_is_the_same(toml):
    assert Settings.load(toml(CRAWLERS)) == Settings.load(toml(CRAWLERS.replace("\n", "\r\n"), "utf-8-sig"))
    with pytest.raises(RasidError, match="save it as UTF-8"):
        Settings.load(toml(CRAWLERS, "utf-16"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("windw = 1", "rasid.toml: windw: no such setting (did you mean window?)"),
        ('window = "wide"', "rasid.toml: window: should be a valid integer"),
        ("window = 1", "window is 1; it must be between 64 and 4096"),
        ("false_alarm_rate = nan", "it must be between"),
        ("false_alarm_rates = { a = 5 }", "the false-alarm rate of 'a'"),
        ("[false_alarm_rates]\nexample.com = 0.01", "put a name with dots in quotes"),
        ('metric = "l2"', "should be 'combined', 'cityblock'"),
        ('format = "scrapy"', "there is no format 'scrapy'; the formats are rasid, scrapy-cluster"),
        ('inputs = ["a:scrapy"]', "there is no format 'scrapy'"),
        ('inputs = ["a", "a"]', "each topic once"),
        ("inputs = []", "at least one topic"),
        ('inputs = ["news.*"]', "patterns are not supported"),
        ('inputs = [{ topic = "a", sufix = "b" }]', "inputs.0.sufix: no such setting (did you mean suffix?)"),
        ('[formats.a]\nurl = "u"\ntxt = "t"', "formats.a.txt: no such setting (did you mean text?)"),
        ('[formats.a]\ntext = "t"', "formats.a: a format needs one of source, url and host"),
        ('[formats.nutch]\nurl = "u"\ntext = "t"', "a built-in format has that name"),
        ("window = ", "is not valid TOML"),
        ("a = " + "[" * 5000, "is not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(toml, text, message):
    with pytest.raises(RasidError, match=re.escape(message)):
        Settings.load(toml(text))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("RASID_WINDOW", "wide", "RASID_WINDOW: window: should be"),
        ("RASID_ALIASES", "a=b", "must hold JSON"),
        ("RASID_INPUTS", "[a", "RASID_INPUTS: inputs: JSON is malformed"),
    ],
)
def test_a_bad_variable_is_named(name, value, message, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(RasidError, match=message):
        Settings.load()


def test_only_a_nearly_right_variable_gets_a_warning(monkeypatch, caplog):
    for name in ("RASID_FALSE_ALARM_RAT", "RASID_SERVICE_HOST", "RASID_PORT", "RASID_CONFIG"):
        monkeypatch.setenv(name, "1")
    Settings.load()
    assert caplog.messages == ["RASID_FALSE_ALARM_RAT is not a setting; did you mean RASID_FALSE_ALARM_RATE?"]


@pytest.mark.parametrize(
    "text", ['pasword = "hunter2"', 'password = ["hunter2"]', "password = hunter2", 'window = "hunter2"']
)
def test_no_message_repeats_a_secret(toml, text):
    class Secured(Settings):
        password: SecretStr | None = None

    with pytest.raises(RasidError) as caught:
        Secured.load(toml(text))
    assert "hunter2" not in str(caught.value)
    assert caught.value.__cause__ is None


def test_a_command_without_kafka_passes_over_the_workers_keys_but_not_a_misspelt_one(toml):
    assert load_settings(toml('brokers = "kafka:9092"\nwindow = 100')).window == 100
    with pytest.raises(RasidError, match="did you mean brokers"):
        load_settings(toml('broker = "kafka:9092"'))


@pytest.mark.parametrize("page", ["settings.md", "crawlers.md"])
def test_the_manuals_examples_load(toml, page):
    examples = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        assert load_settings(toml(example)) != Settings.load()


def test_the_manual_lists_every_setting():
    page = (DOCS / "settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"| `{name}` |" not in page] == []
