import csv
import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

pytest.importorskip("torch")

from rasid import sample
from rasid.cli.main import main
from tests.support.browser import open_page
from tests.support.models import examples

EXAMPLES = sorted(examples(15), key=lambda each: each.label)
MARKUP = "<img src=x onerror=alert(1)>"


def rasid(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def train(file, *options):
    """The result, and the model's bytes if there are any."""
    out = file.with_name("out.model")
    out.unlink(missing_ok=True)
    result = rasid("train", file, "--label-field", "topic", "--out", out, *options)
    return result, out.read_bytes() if out.exists() else None


def without(modules, *arguments):
    """Run Rasid where `modules` cannot be imported."""
    code = f"import sys; sys.modules.update(dict.fromkeys({modules!r})); from rasid.cli.main import main; main()"
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)


def write(path, chosen):
    rows = ({"source": "site", "topic": each.label, "text": each.text} for each in chosen)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def file(tmp_path):
    return write(tmp_path / "articles.jsonl", EXAMPLES)


@pytest.fixture(scope="module", params=["linear", "dbn"])
def trained(request, tmp_path_factory):
    """The kind, the result, and a folder with the model and the report. One label is markup."""
    folder = tmp_path_factory.mktemp(request.param)
    chosen = [each._replace(label=MARKUP) if each.label == "health" else each for each in examples(30)]
    options = "--kind", request.param, "--folds", 2, "--report", folder / "report.html"
    return request.param, train(write(folder / "articles.jsonl", chosen), *options)[0], folder


def test_a_trained_model_labels_new_articles_without_the_train_extra(trained):
    kind, result, folder = trained
    unseen = [each for each in examples(10, seed=1) if each.label != "health"]
    done = without(["torch", "sklearn"], "score", write(folder / "new.jsonl", unseen), "--model", folder / "out.model")
    assert done.returncode == 0, done.stderr
    verdicts = [json.loads(line) for line in done.stdout.splitlines()]
    assert sum(verdict["category"]["label"] == e.label for verdict, e in zip(verdicts, unseen, strict=True)) >= 47
    assert {verdict["model"] for verdict in verdicts} == set(re.findall(rf"{kind}-[0-9a-f]{{8}}", result.stderr))


def test_the_report_in_a_browser(trained):
    kind, result, folder = trained
    labels = sorted({*sample.DESKS, MARKUP} - {"health"})
    with open_page(folder / "report.html") as page:
        assert page.problems() == []
        assert page.texts("img") == []
        assert page.texts("#labels tbody bdi") == [*labels, "macro average"]
        printed = result.stdout.split("macro average")[0].split()[-1]
        assert float(page.texts("#labels .total td")[-1]) == pytest.approx(float(printed), abs=6e-4)
        assert sum(map(int, page.texts("#confusion tbody td"))) == 180
        clusters = re.search("in each cluster: (.*)", result.stderr)
        assert len(page.texts("figure")) == (len(clusters[1].split(",")) if kind == "dbn" else len(labels))
        assert len(page.texts("figure line")) >= len(page.texts("figure circle")) > 40
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_json_lines_csv_and_folders_give_the_same_model(file, tmp_path):
    with (tmp_path / "articles.csv").open("w", encoding="utf-8-sig", newline="") as table:
        csv.writer(table).writerows([("topic", "body"), *(each[:2] for each in EXAMPLES)])
    for number, each in enumerate(EXAMPLES):
        (tmp_path / "folders" / each.label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "folders" / each.label / f"{number:03}.txt").write_text(each.text, encoding="utf-8")
    model = train(file)[1]
    assert model is not None
    assert train(tmp_path / "articles.csv", "--text-field", "body")[1] == model
    assert train(tmp_path / "folders")[1] == model


@pytest.mark.parametrize("kind", ["linear", "dbn"])
def test_the_seed_decides_the_model(tmp_path, kind):
    file = write(tmp_path / "two.jsonl", examples(6, desks=["sport", "economy"], words=30))
    first, again, other = (train(file, "--kind", kind, "--folds", 2, "--seed", seed)[1] for seed in (1, 1, 2))
    assert first == again != other


def test_folds_test_every_article(file):
    result, _ = train(file, "--folds", 3)
    assert result.stdout.startswith("90 articles, 3-fold cross-validation\n")
    assert re.search(r"\b90 .*macro average", result.stdout)


def test_blank_records_are_counted_and_left_out(file):
    clean = train(file)[1]
    result, model = train(write(file, [*EXAMPLES, EXAMPLES[0]._replace(label=" "), EXAMPLES[0]._replace(text="")]))
    assert model == clean
    assert "Left out 1 with no label.\nLeft out 1 with no text." in result.stderr


@pytest.mark.parametrize(
    ("chosen", "options", "message"),
    [
        (EXAMPLES, ["--label-field", "section"], "articles.jsonl has no field section; its fields are source, topic"),
        (EXAMPLES[:17], [], "each label needs at least 5, but 'economy' has 2"),
        (EXAMPLES, ["--folds", 20], "ask for fewer folds"),
        (EXAMPLES[:15], [], "at least two labels"),
        ([], [], "no labelled article"),
        (EXAMPLES, ["--report", "no/such/report.html"], "its folder does not exist"),
    ],
)
def test_what_cannot_be_trained_is_explained_and_writes_nothing(file, chosen, options, message):
    result, model = train(write(file, chosen), *options)
    assert (result.exit_code, model) == (1, None)
    assert message in result.stderr


def test_a_file_needs_a_label_field(file):
    assert "with --label-field" in rasid("train", file, "--out", file.with_name("m")).stderr


def test_the_input_is_not_overwritten(file):
    before = file.read_bytes()
    assert "would overwrite an input" in rasid("train", file, "--label-field", "topic", "--out", file).stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize(("kind", "missing"), [("linear", "sklearn"), ("dbn", "torch")])
def test_without_the_extra_it_says_how_to_install_it(file, kind, missing):
    done = without([missing], "train", file, "--label-field", "topic", "--kind", kind, "--out", file.with_name("m"))
    assert done.returncode == 1
    assert 'pip install ".[train]"' in done.stderr
    assert "Traceback" not in done.stderr
