import json
import re

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from rasid import sample
from rasid.cli.main import main
from rasid.policy import Policy
from rasid.records import Anomaly, Category, Example, Incident, Reason, Verdict
from rasid.reports import backtest, history
from rasid.reports.backtest import Backtest
from rasid.reports.charts import Timeline
from rasid.reports.history import History
from rasid.sample import stream
from tests.support.browser import open_page

HOSTILE = """"'></bdi></text></svg><script>document.title='ran'</script><img src=x>{{ 7 * 7 }}&amp;"""


def verdict(source="s", p_value=0.5, text="نص", **changes):
    flagged = p_value <= 0.005
    scored = Verdict(
        id=text,
        source=source,
        url=None,
        title=text,
        published=f"2025{text}",
        status="scored",
        flagged=flagged,
        anomaly=Anomaly(1 / p_value, p_value, 1, 1, 1),
        category=Category(text, 1),
        reasons=[Reason("style", text, 1, 0), Reason("vocabulary", words=[text])] if flagged else [],
        excerpt=text,
        model=text,
        input=None,
    )
    return replace(scored, **changes)


def junk(source="s", text="نص"):
    return verdict(source, text=text, status="unusable", anomaly=None, category=None, reasons=[Reason("garbled")])


def incident(source="s", id="1", text="نص"):
    examples = [Example(text, f"javascript:{text}", text, text)] * 3
    counts = {"articles": 1, "flagged": 1}
    return Incident(
        id=id, source=source, event="opened", cause="shift", reasons=[], examples=examples, input=None, **counts
    )


def test_the_samples_page_shows_what_the_verdicts_say(tmp_path):
    records = "".join(json.dumps(record) + "\n" for record in sample.records())
    outputs = ["--report", str(tmp_path / "r.html"), "--incidents", str(tmp_path / "i.jsonl")]
    result = CliRunner().invoke(main, ["score", "-", *outputs], input=records)
    verdicts = [json.loads(line) for line in result.stdout.splitlines()]
    events = [json.loads(line) for line in (tmp_path / "i.jsonl").read_text(encoding="utf-8").splitlines()]
    opened = [event for event in events if event["event"] == "opened"]
    flags = [v for v in verdicts if v["flagged"] and {each["code"] for each in v["reasons"]} <= {"style", "vocabulary"}]
    top = max((each for each in flags if each["source"] == stream.BROKEN_SOURCE), key=lambda v: v["anomaly"]["score"])
    with open_page(tmp_path / "r.html") as page:
        figures = dict(zip(page.texts(".figures dt"), page.texts(".figures dd"), strict=True))
        assert (figures["Records"], figures["Incidents"]) == (f"{len(verdicts):,}", str(len(opened)))
        assert figures["Out of context"] == str(len(flags))
        this = f"#source-{page.texts('h2').index(stream.BROKEN_SOURCE) + 1}"
        assert page.texts(f"{this} .incident .tag")[:2] == ["Same text again", "Recovered"]
        assert "have the same body" in page.texts(f"{this} .incident .summary")[0]
        assert page.texts(f"{this} .labels bdi")[0] == "politics"
        assert page.texts(f"{this} .flag .title")[0] == top["title"]
        assert page.texts(f"{this} .flag .words")[0].split() == next(r["words"] for r in top["reasons"] if "words" in r)
        directions = page.evaluate(
            "[...document.querySelectorAll('.excerpt')].map(e => [e.textContent, getComputedStyle(e).direction])"
        )
        assert {(bool(re.search("[ء-ي]", text)), way) for text, way in directions} == {(True, "rtl"), (False, "ltr")}
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.problems() == []


def test_damage_is_shown_with_its_scope_quote_topic_and_genre(tmp_path):
    report, reasons = Backtest(Policy()), [Reason("markup", quote="<br>")]
    damaged = verdict(text="نص <br> نص", flagged=True, reasons=reasons, category=Category("x", 1, "weather", 1, "list"))
    report.add(damaged, [replace(incident(), cause="markup", scope="/a/", summary="It broke.", reasons=reasons)])
    (tmp_path / "r.html").write_text(report.page([]), encoding="utf-8")
    with open_page(tmp_path / "r.html") as page:
        assert page.texts(".incident .tag, .summary") == ["Markup in the text", "Open", "/a/", "It broke."]
        assert page.texts(".fault blockquote, .fault mark") == ["<br>", "<br>"]
        assert page.texts(".topics bdi, .genres bdi") == ["Weather", "List"]
        assert '<dt>Damaged</dt><dd class="bad">1</dd>' in report.page([])


def test_hostile_text_stays_text_wherever_it_is_shown(tmp_path):
    report = Backtest(Policy())
    report.add(verdict(HOSTILE, 1e-4, HOSTILE), [incident(HOSTILE, text=HOSTILE)])
    report.add(junk(HOSTILE, HOSTILE))
    report.add(verdict("x" * 255))
    (tmp_path / "r.html").write_text(report.page([HOSTILE]), encoding="utf-8")
    with open_page(tmp_path / "r.html", width=400) as page:
        for selector in ("h2", ".name", "header bdi", ".labels bdi", ".title", ".excerpt", ".words", ".flag .address"):
            assert page.texts(selector)[0] == HOSTILE, selector
        assert page.texts("script, img, a:not([href^='#'])") == []
        assert page.evaluate("document.title") == "Rasid: Backtest"
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.problems() == []


@pytest.mark.parametrize("records", [2, history.MAX_SPANS, history.MAX_SPANS + 1, 50_001])
def test_a_long_history_keeps_its_counts_its_peaks_and_its_size(records):
    kept, ordinary = History("s", 0.005), verdict()
    rare = {number: 1e-3 / (1 + number) for number in range(1, records, 997)}
    for number in range(records):
        kept.add(verdict(p_value=rare[number]) if number in rare else ordinary)
    assert len(kept.spans) <= history.MAX_SPANS
    assert sum(span.scored for span in kept.spans) == records
    assert {index for index, span in enumerate(kept.spans) if span.flagged} == {each // kept.stride for each in rare}
    assert [number - 1 for number, _ in kept.flags] == sorted(rare, reverse=True)[: history.MAX_FLAGS]
    chart = Timeline(kept)
    assert all(chart.top <= y < chart.threshold and 0 <= x <= 100 for x, y in chart.flagged)
    assert all(chart.threshold < y <= chart.bottom for _, y in chart.ordinary)


def test_an_incident_spans_its_records():
    kept = History("s", 0.005)
    events = {20: replace(incident(), articles=6), 50: replace(incident(), event="closed", resolution="recovered")}
    for number in range(1, 101):
        kept.add(verdict())
        if number in events:
            kept.note(events[number])
    (span,) = kept.incident_spans.values()
    assert (span.began, span.closed, span.event.resolution) == (15, 50, "recovered")


def test_endless_sources_leave_the_page_small_the_totals_right_and_a_late_busy_source_in_it():
    report = Backtest(Policy())
    for number in range(20_000):
        report.add(verdict(f"quiet {number}"))
        if number >= 10_000:
            report.add(junk("busy"), [incident("busy", id=str(number))])
    page = report.page([f"{number}.jsonl" for number in range(1000)])
    assert len(report._sources) <= backtest.MAX_FOLLOWED
    assert len(page.encode()) < 400_000
    assert "<dt>Records</dt><dd>30,000</dd>" in page
    assert re.search(r"<h2><bdi>(.*?)<", page)[1] == "busy"
    assert f"the first {history.MAX_INCIDENTS} of 10,000" in page


def test_a_page_without_records_says_so():
    assert "No record was read" in Backtest(Policy()).page(["empty.jsonl"], unread=3)
