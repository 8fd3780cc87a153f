"""The console as its users run it: in a browser, on real Kafka, beside a worker."""

import json
import re
from random import Random
from urllib.parse import quote_plus

import pytest

from rasid import sample
from tests.support.browser import open_page
from tests.support.console import console
from tests.support.kafka import wait_for
from tests.support.workers import ROOT, Deployment, Forked, encoded

SOURCE, PASSWORD = "أخبار & more.example", "a long password"
FAULT = '<div class="advert"><script>show(1)</script></div>'
GOOD, BROKEN = 150, 14


def records():
    rng = Random(0)
    for number in range(GOOD + BROKEN):
        title, text = sample.story(rng, "sport")
        if number >= GOOD:
            words = text.split(" ")
            text = " ".join([*words[:70], FAULT, *words[70:]])
        yield {"id": str(number), "source": SOURCE, "url": f"https://a.example/{number}", "title": title, "text": text}


def alerts_link(address, cause):
    """The address that the chart's alerts give for an incident, filled in as Prometheus does."""
    rules = (ROOT / "helm/rasid/files/alerts.yaml").read_text(encoding="utf-8")
    template = re.search(r"(incident\?source=.*?)\{\{ end", rules)[1]
    labels = {"source": SOURCE, "cause": cause}
    return address + re.sub(r"\{\{ \$labels\.(\w+).*?\}\}", lambda found: quote_plus(labels[found[1]]), template)


@pytest.fixture(scope="module")
def broken(kafka, tmp_path_factory):
    with Deployment(kafka, tmp_path_factory.mktemp("broken")) as deployment:
        deployment.start(Forked).ready()
        deployment.send(records())
        deployment.settle()
        wait_for(
            lambda: any(json.loads(m.value())["incidents"] for m in kafka.read(deployment.topic("sources"))), "health"
        )
        yield deployment


def beside(deployment, database):
    return console("--database", database, environment=deployment.environment(console_password=PASSWORD))


@pytest.mark.kafka
def test_from_an_alert_to_a_decision_and_back_and_the_same_pages_from_a_new_database(broken, tmp_path):
    database = tmp_path / "console.db"
    with beside(broken, database) as client, open_page(client.caught_up().address + "healthz") as page:
        page.sign_in("salma", PASSWORD)
        page.go(alerts_link(client.address, "markup"))
        assert page.texts(".crumb .tag") == ["Markup in the text", "Open"]
        assert FAULT in page.texts("#why blockquote")[0]
        assert FAULT in page.texts("#damaged mark")[0]
        assert page.texts("#good .address") == [f"https://a.example/{GOOD - 1}"]
        urls = [f"https://a.example/{GOOD + number}" for number in range(BROKEN)]
        assert page.download("#urls", tmp_path).read_text().split() == urls

        page.click("button.accept")
        assert page.texts("#preview .incident .tag") == ["Markup in the text", "Open"]
        assert broken.outputs("decisions") == []
        page.click("button.confirm")
        assert page.texts(".crumb .tag") == ["Markup in the text", "Accepted"]
        assert broken.outputs("incidents")[-1]["resolution"] == "accepted"
        assert "Found: 0" in client.get("flags?reason=markup").text

        page.click("button.undo")
        assert "take back the latest accept" in page.texts("#preview")[0]
        page.click("button.confirm")
        assert page.texts("h1 .tag") == ["Broken"]
        page.go(alerts_link(client.address, "markup"))
        assert page.texts(".crumb .tag") == ["Markup in the text", "Open"]
        assert page.download("#urls", tmp_path).read_text().split() == urls
        reopened = page.evaluate("location.href").removeprefix(client.address)

        page.go(client.address + "flags?reason=markup")
        page.click("button.dismiss")
        assert page.texts("#count") == [f"Found: {BROKEN - 1}"]
        page.click("nav a[href='./decisions']")
        assert (page.texts(".decision .tag"), page.texts(".user")) == (["Dismiss", "Undo", "Accept"], ["salma"] * 3)

        paths = ["", f"source?name={quote_plus(SOURCE)}", "incidents", reopened, "flags", "flags?state=", "decisions"]
        before = [client.get(path).text for path in paths]
    for file in tmp_path.glob("console.db*"):
        file.unlink()
    with beside(broken, database) as client:
        assert [client.caught_up().get(path).text for path in paths] == before


@pytest.mark.kafka
def test_the_commands_list_what_the_pages_do(broken):
    (source,) = map(json.loads, broken.command("sources", "--json").stdout.splitlines())
    assert (source["source"], source["condition"], source["incidents"]) == (SOURCE, "broken", ["markup"])
    assert re.search(f"broken +{GOOD + BROKEN} .* markup +{SOURCE}", broken.command("sources", "اخبار").stdout)
    opened = broken.outputs("incidents")[-1]
    assert json.loads(broken.command("incidents", SOURCE, "--json").stdout).items() > opened.items()
    assert f"{opened['id']} open markup" in broken.command("incidents").stdout


@pytest.mark.kafka
def test_a_database_does_not_outlive_its_topics_and_a_foreign_record_stops_nothing(deploy, kafka, tmp_path):
    deployment = deploy()
    health = b'{"records": 1, "false_alarm_rate": 0.005, "flag_rate": 0}'
    for name in ("first.example", "second.example"):
        kafka.create(deployment.topic("sources"))
        kafka.send(deployment.topic("sources"), [b"not JSON", health], key=name)
        with beside(deployment, tmp_path / "console.db") as client:
            wait_for(lambda: name in client.get().text, name)  # noqa: B023
            assert re.findall(r"<bdi>(\w+\.example)", client.get().text) == [name]
            assert f"{deployment.topic('verdicts')}</bdi>" in client.get().text
        kafka.delete(deployment.topic("sources"))


@pytest.mark.kafka
def test_while_the_broker_is_away_the_pages_stay_and_say_so(broken, kafka, tmp_path):
    with beside(broken, tmp_path / "console.db") as client:
        incident = client.caught_up().get(alerts_link("", "markup")).headers["Location"]
        broken.workers[0].kill()
        kafka.stop(9)
        try:
            wait_for(lambda: "cannot follow Kafka" in client.get().text, "the warning")
            shown = client.get(incident).text
            assert "advert" in shown and "The whole text cannot be read" in shown
            assert client.get("healthz").status == 200
            refused = client.post("preview", {"action": "reset", "source": SOURCE})
            assert (refused.status, "nothing was sent" in refused.text) == (503, True)
        finally:
            kafka.start()
        assert "The whole text cannot be read" not in client.caught_up().get(incident).text


def test_files_are_explored_without_kafka(tmp_path):
    (tmp_path / "crawl.jsonl").write_bytes(b"\n".join([*encoded(records()), b"not JSON"]))
    with console(tmp_path / "crawl.jsonl") as client:
        assert (
            f'<dd id="count">{BROKEN}</dd>'
            in client.get(client.get(alerts_link("", "markup")).headers["Location"]).text
        )
