import pytest
from jinja2 import ChoiceLoader, DictLoader

from rasid.reports import page
from tests.support.browser import open_page

HOSTILE = """</p><script>document.title = "ran"</script><img src=x onerror="document.title = 'ran'"> {{ 7 * 7 }}"""
TEMPLATE = """{% extends "base.html" %}{% block title %}Test{% endblock %}
{% block content %}<p id="text">{{ text }}</p>{{ markup | safe }}{% endblock %}"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    loader = ChoiceLoader([DictLoader({"test.html": TEMPLATE}), page.environment.loader])
    monkeypatch.setattr(page.environment, "loader", loader)

    def write(text="", markup=""):
        (tmp_path / "page.html").write_text(page.render("test.html", text=text, markup=markup), encoding="utf-8")
        return tmp_path / "page.html"

    return write


def test_text_stays_text_and_the_stylesheet_applies(write):
    with open_page(write(text=HOSTILE + "\u202e\x1b\ud800")) as shown:
        assert shown.texts("#text") == [HOSTILE + "\ufffd" * 3]
        assert shown.evaluate("document.title") == "Rasid: Test"
        assert shown.evaluate("getComputedStyle(document.body).maxWidth") == "1120px"
        assert shown.problems() == []


def test_the_policy_stops_markup_that_a_template_let_through(write):
    with open_page(write(markup=HOSTILE)) as shown:
        assert shown.evaluate("document.title") == "Rasid: Test"
        assert any("Content Security Policy" in problem for problem in shown.problems())
