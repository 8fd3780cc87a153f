"""What a large deployment would need, by arithmetic on a run's figures."""

from math import ceil

from tests.benchmarks.articles import PAGE_BYTES
from tests.benchmarks.kafka_sections import SOURCES as MEASURED_SOURCES
from tests.benchmarks.report import table

A_DAY = 100_000_000
PEAK = 3
BUSY = 0.5
SOURCES = 10_000
NEEDS = {"worker", "usual_worker", "broker", "written", "pages", "source_bytes"}


def estimate(figures):
    mean = A_DAY / 86_400
    peak, source, written = PEAK * mean, figures["source_bytes"], figures["written"]
    own = figures["worker"].memory - MEASURED_SOURCES * source

    def workers(cost):
        count = ceil(peak * cost.each / BUSY)
        return f"{peak:,.0f} a second × {cost.each * 1e6:,.0f} µs ÷ {BUSY}", f"{count} of one core each"

    def daily(size):
        return f"{size / 1000:,.1f} KB each", f"{size * A_DAY / 1e9:,.0f} GB a day"

    rows = [
        ("Rate", f"{A_DAY:,} ÷ 86,400 s, × {PEAK} at the peak", f"{mean:,.0f} a second, {peak:,.0f} at the peak"),
        ("Workers, for text", *workers(figures["worker"])),
        ("Workers, if every record is a page of 100 KB", *workers(figures["pages"])),
        ("Usual workers, for text", *workers(figures["usual_worker"])),
        ("Memory of each worker, before its sources", f"the peak, less {MEASURED_SOURCES}", f"{own / 1e6:,.0f} MB"),
        (
            "Memory of the sources, shared out",
            f"{SOURCES:,} × {source / 1e6:.2f} MB",
            f"{SOURCES * source / 1e9:.1f} GB",
        ),
        (
            "Broker CPU",
            f"{peak:,.0f} a second × {figures['broker'] * 1e6:.0f} µs",
            f"{peak * figures['broker']:.2f} cores",
        ),
        ("Input, as text", *daily(written["articles"])),
        ("Input, as pages", *daily(PAGE_BYTES)),
        ("Internal topic", *daily(written["measurements"])),
        ("Changelog, before compaction", *daily(written["changelog"])),
        ("Verdicts", *daily(written["verdicts"])),
    ]
    note = (
        f"**This is an estimate; no such deployment was run.** It assumes a peak of {PEAK} times the mean rate, "
        f"workers that are at most {BUSY:.0%} busy, {SOURCES:,} sources, and the cost of an article that was measured "
        f"with {MEASURED_SOURCES} sources on a backlog. Add a worker to spare. Sizes are for one replica, with "
        "uncompressed input; the broker's CPU leaves out replication, TLS and the crawler's writes."
    )
    return table("Estimate: 100 million articles a day", ("What", "From", "Needs"), rows, note, text_columns=3)
