"""The pages and their guards, over an engine in this process."""

import csv
import io
from random import Random

import pytest
from click.testing import CliRunner

from rasid import Article, Engine, sample
from rasid.cli.main import main
from rasid.console.access import Access
from rasid.console.archive import exploring
from rasid.console.pages import link
from rasid.console.server import serving
from tests.support.browser import open_page
from tests.support.console import Client, basic

HOSTILE = """=1+1;@x "'></bdi></a><script>document.title='ran'</script><img src=x>{{ 7 * 7 }}&amp;%41#"""
URLS = ["javascript:alert(1)", "https://a.example/1\nhttps://b.example/2", " =cmd|x", 'https://a.example/"><img src=x>']
PASSWORD = "كلمة سر طويلة"


@pytest.fixture(scope="module")
def archive():
    """A source with a hostile name, titles and addresses, that sends hostile text in place of its last articles."""
    rng = Random(0)
    texts = [sample.article(rng, "sport") for _ in range(120)] + [sample.passage(rng, "verse", 200)]
    texts += [f"{HOSTILE} this page is not there {'again ' * n}" + "x" * 300 for n in range(12)]
    with exploring(Engine()) as archive:
        archive.add(
            [
                Article(f"{HOSTILE}{n}", HOSTILE, text, f"{HOSTILE} {'ب' * n}", URLS[n % len(URLS)], f"{HOSTILE}{n}")
                for n, text in enumerate(texts)
            ]
        )
        yield archive


@pytest.fixture(scope="module")
def client(archive):
    with serving(archive, Access("127.0.0.1:0")) as address:
        yield Client(address)


def test_hostile_text_stays_text_in_every_view_language_and_width(client):
    def check(name):
        assert page.texts("script, img, a:not([href^='./'], [href^='#'], [href^='https://a.example/'])") == [], name
        assert HOSTILE in page.evaluate("document.querySelector('main').textContent"), name
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        assert page.evaluate("document.dir") == direction
        assert page.problems() == [], name

    with open_page(client.address) as page:
        for language, direction, width in (("en", "ltr", 1200), ("ar", "rtl", 360)):  # noqa: B007
            page.resize(width)
            page.go(f"{client.address}?lang={language}")
            check("sources")
            for selector in (
                ".name a",
                "#incidents .summary a",
                "button.accept",
                "nav a[href='./incidents']",
                "nav a[href='./flags']",
                ".title a",
                "button.dismiss",
                "button.restore",
                "nav a[href='./decisions']",
            ):
                page.click(selector)
                check(selector)


def test_downloads_hold_only_web_addresses_and_no_formula(client):
    assert client.get(link("urls.txt", source=HOSTILE, cause="not_arabic")).text == f"{URLS[-1]}\n"
    answer = client.get(link("articles.csv", source=HOSTILE, cause="not_arabic"))
    assert answer.text.startswith("\ufeff") and "<" not in answer.headers["Content-Disposition"]
    assert len(list(csv.DictReader(io.StringIO(answer.text)))) == 12
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(answer.text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.strip().startswith(("=", "+", "-", "@"))]


def test_the_keyboard_alone_reaches_a_preview(client):
    with open_page(client.address + link("incident", source=HOSTILE)) as page:
        page.press("Tab", 9)
        assert page.texts(":focus") == ["Skip to the content"]
        for _ in range(20):
            if page.texts("button.accept:focus"):
                break
            page.press("Tab", 9)
        page.press("Enter", 13, loads=True)
        assert page.texts("h1") == ["Accept as normal?"]


def test_a_form_on_another_origin_is_refused(client, tmp_path):
    fields = "".join(
        f'<input name="{k}" value="{v}">' for k, v in client.preview(action="reset", source=HOSTILE).items()
    )
    (tmp_path / "other.html").write_text(f'<form method="post" action="{client.address}decide">{fields}<button>')
    with open_page(tmp_path / "other.html") as page:
        page.click("button")
        assert "only from the console's own pages" in page.texts("body")[0]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": None},
        {"Sec_Fetch_Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_a_change_from_another_origin_or_host_name_is_refused(client, headers):
    before = client.get("decisions").text
    assert client.post("decide", client.preview(action="reset", source=HOSTILE), **headers).status == 403
    assert client.get("decisions").text == before


def test_changes_need_post_and_a_preview(client):
    assert [client.get(path).status for path in ("preview", "decide", "dismiss")] == [405] * 3
    assert client.post("decide", {"token": "made up", "action": "reset", "source": HOSTILE}).status == 409


def test_a_second_click_sends_nothing(client):
    form = client.preview(action="reset", source=HOSTILE)
    assert [client.post("decide", form).status for _ in range(2)] == [303, 303]
    assert client.get("decisions").text.count("Records forgotten") == 1
    client.post("decide", client.preview(action="undo", source=HOSTILE))
    assert "Took back the latest reset" in client.get("decisions").text


def test_a_dismissal_leads_back_only_to_the_queue(client):
    form = {"action": "restore", "source": HOSTILE, "id": "1"}
    assert client.post("dismiss", form | {"back": "./flags?q=a"}).headers["Location"] == "./flags?q=a&notice=restore"
    assert client.post("dismiss", form | {"back": "//other.example"}).headers["Location"].startswith("./flag?")


@pytest.mark.parametrize("value", ["-1", "9" * 30, "٣", "%00", "%ff%ed%a0%80", "'%22%20OR%201", "a" * 5000])
def test_no_parameter_breaks_a_page(client, value):
    value = value.replace("٣", "%D9%A3")
    for view in ("", "source", "incidents", "incident", "urls.txt", "flags", "flag", "decisions"):
        for name in ("page", "case", "q", "id", "cause", "condition", "reason", "state", "lang", "notice", "view"):
            path = f"{link(view, source=HOSTILE, name=HOSTILE)}&{name}={value}"
            assert client.get(path).status in (200, 302, 404), path


def test_a_password_guards_all_but_the_health_check(archive):
    with serving(archive, Access("127.0.0.1:0", PASSWORD, url="https://rasid.example/")) as address:
        client = Client(address)
        for credentials in (None, basic("a", "wrong password"), "Basic ???", f"Bearer {PASSWORD.encode().hex()}"):
            answer = client.get("flags", Authorization=credentials)
            assert (answer.status, answer.headers["WWW-Authenticate"][:5]) == (401, "Basic")
        assert client.get("healthz", Host="other.example").status == 200
        right = basic("a", PASSWORD)
        hosts = ("rasid.example", "localhost:1", "[::1]", "other.example", "127.0.0.1.other.example")
        assert [client.get(Authorization=right, Host=host).status for host in hosts] == [200, 200, 200, 403, 403]


@pytest.mark.parametrize(
    ("proxy", "user", "status"), [("127.0.0.1", "a", 200), ("127.0.0.1", "", 403), ("10.0.0.0/8", "a", 403)]
)
def test_a_users_name_is_believed_only_from_the_proxy(archive, proxy, user, status):
    with serving(archive, Access("127.0.0.1:0", user_header="X-User", proxies=[proxy])) as address:
        assert Client(address).get(X_User=user, X_Forwarded_For="10.0.0.1").status == status


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--listen 0.0.0.0:6067", "others could reach the console"),
        ("--listen [::]:6067", "others could reach the console"),
        ("--url https://rasid.example", "others could reach the console"),
        ("--listen 6067", "must be HOST:PORT"),
        ("--user-header X-User --trusted-proxy 0.0.0.0/0", "would trust every address"),
        ("--password-file /dev/null", "at least 8 characters"),
    ],
)
def test_settings_that_would_leave_it_open_are_refused(arguments, cause):
    result = CliRunner().invoke(main, ["console", *arguments.split()])
    assert (result.exit_code, cause in result.stderr) == (1, True), result.stderr
