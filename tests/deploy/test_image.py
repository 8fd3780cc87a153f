"""The image's steps in a clean environment, and the chart's pod run from the result."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from rasid import sample
from rasid.categories.model import load_model, save_model
from tests.deploy import chart
from tests.deploy.compose import page
from tests.deploy.image import Container, Image, instructions, sandbox
from tests.deploy.needs import lacking
from tests.deploy.pod import Pod
from tests.support.identity import pem_for_kafka
from tests.support.kafka import Kafka, free_port
from tests.support.workers import ROOT, encoded

PASSWORD, KEY_PASSWORD = "sasl-secret", b"key-secret"
RECORDS = encoded(sample.records())
PROCESSORS = subprocess.check_output(["sh", ROOT / "deploy/image/rasid-processors"], text=True).split()


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    if sys.platform != "linux":
        lacking("bubblewrap needs Linux")
    trial = subprocess.run([*sandbox(), "true"], capture_output=True, text=True)
    if trial.returncode:
        lacking(f"bubblewrap needs root or user namespaces: {trial.stderr}")
    return Image(tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def kafka(tmp_path_factory, authority):
    """Its second listener wants a client certificate and a password."""
    folder = tmp_path_factory.mktemp("kafka")
    certificate = authority.issue_cert("127.0.0.1")
    (folder / "broker.pem").write_bytes(pem_for_kafka(certificate))
    authority.cert_pem.write_to_path(folder / "ca.pem")
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.secure.ssl.client.auth": "required",
        "listener.name.secure.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.secure.plain.sasl.jaas.config": (
            f'org.apache.kafka.common.security.plain.PlainLoginModule required user_rasid="{PASSWORD}";'
        ),
    }
    with Kafka(folder, properties, {"SECURE": "SASL_SSL"}) as broker:
        yield broker


def _key(certificate, password):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    lock = serialization.BestAvailableEncryption(password)
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run(pod, *arguments, **options):
    options = {"env": pod.environment, "capture_output": True, "encoding": "utf-8"} | options
    return subprocess.run(pod.command(*arguments), **options)


def test_the_build_context_holds_what_is_copied():
    allowed = [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    copies = [rest.split()[:-1] for name, rest in instructions() if name == "COPY" and "--from" not in rest]
    for source in (each for sources in copies for each in sources):
        assert any(Path(source).is_relative_to(path) for path in allowed), source


def test_the_image_is_small_and_has_no_torch(image):
    (packages,) = image.files.glob("venv/lib/*/site-packages")
    assert not {"torch", "sklearn", "scipy", "pip", "pytest"} & {path.name for path in packages.iterdir()}
    assert sum(path.lstat().st_size for path in image.files.rglob("*")) < 450e6
    assert image.config["USER"] == "65532:65532"


def test_the_kernels_are_not_tied_to_the_builders_processor(image):
    folders = {folder.name: folder for folder in (image.files / "kernels").iterdir()}
    assert folders.keys() == set(PROCESSORS)
    for name, folder in folders.items():
        processors = set()
        for index in folder.glob("*/*.nbi"):
            with index.open("rb") as file:
                pickle.load(file)
                processors |= {key[1][1:] for key in pickle.load(file)[1]}
        assert processors == {(name, "")}


def test_an_older_processor_gets_the_generic_kernels_and_the_same_flags(image, tmp_path):
    """The C library is told to report no AVX2."""
    flags = []
    for name, variables in ((PROCESSORS[0], {}), ("generic", {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"})):
        (folder := tmp_path / str(len(flags))).mkdir()
        pod = Pod(image, chart.render(), folder)
        result = run(pod, "rasid", "score", "-", input=b"\n".join(RECORDS).decode(), env=pod.environment | variables)
        flags.append([json.loads(line)["flagged"] for line in result.stdout.splitlines()])
        assert len(flags[-1]) == len(RECORDS), result.stderr
        assert files_in(pod.volumes["tmp"] / "kernels").items() >= files_in(image.files / "kernels" / name).items()
    assert flags[0] == flags[1]


def test_without_a_volume_the_image_says_what_it_needs(image):
    command = image.command([*image.config["ENTRYPOINT"], *image.config["CMD"]])
    result = subprocess.run(command, env=image.environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "mount a volume at /tmp" in result.stderr


def test_the_pod_can_write_only_to_its_volume(image, tmp_path):
    pod = Pod(image, chart.render(), tmp_path)
    search = ["find", "/", "(", "-path", "/proc", "-o", "-path", "/usr/*/*", ")", "-prune", "-o", "-type", "d"]
    assert run(pod, *search, "-writable", "-print").stdout.split() == ["/tmp"]
    assert "Read-only file system" in run(pod, "touch", "/opt/rasid/kernels/new").stderr


def test_the_worker_starts_from_bytecode(image, tmp_path):
    pod = Pod(image, chart.render(), tmp_path)
    program = "import rasid.cli.worker, rasid.worker.run, rasid.intake.html"
    verbose = pod.environment | {"PYTHONVERBOSE": "1"}
    assert run(pod, "rasid", "--version").returncode == 0
    said = run(pod, "/opt/rasid/venv/bin/python", "-c", program, env=verbose).stderr.splitlines()
    loaded = [line.rstrip("'") for line in said if line.startswith("# code object from")]
    assert len(loaded) > 500
    assert [line for line in loaded if not line.endswith(".pyc")] == []


def test_a_kernel_that_the_image_lacks_is_compiled_into_the_volume(image, tmp_path):
    pod = Pod(image, chart.render(), tmp_path)
    result = run(pod, "rasid", "rank", "--json", "-", input=b"\n".join(RECORDS[:60]).decode())
    assert len(result.stdout.splitlines()) == 60, result.stderr
    assert files_in(pod.volumes["tmp"] / "kernels").keys() > files_in(image.files / "kernels" / PROCESSORS[0]).keys()


@pytest.fixture
def started(request):
    def start(pod):
        worker = pod.start()
        request.addfinalizer(worker.kill)
        return worker.ready()

    return start


@pytest.mark.kafka
def test_the_default_pod_works_without_root_and_without_compiling(image, kafka, started, tmp_path):
    pod = Pod(image, chart.render({"settings": {"brokers": kafka.address, "web_port": free_port()}}), tmp_path)
    kafka.create("articles")
    worker = started(pod)
    assert run(pod, "id", "-u").stdout == "65532\n"
    assert "CapEff:\t0000000000000000" in Path(f"/proc/{worker.pid}/status").read_text()
    assert worker.port == pod.container["ports"][0]["containerPort"]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert worker.get(pod.container[probe]["httpGet"]["path"]) == (200, "ok\n")

    html = {"url": "https://pages.example/1", "html": f"<article><p>{json.loads(RECORDS[0])['text']}</p></article>"}
    kafka.send("articles", [*RECORDS, *encoded([html])], partition=0)
    worker.until(lambda: worker.metric("rasid_verdicts_total") == len(RECORDS) + 1, "every verdict")
    assert worker.metric("rasid_flagged_total", status="scored") > 0
    accepted = run(pod, "rasid", "accept", "sport.example.org")
    assert "sport.example.org learned" in accepted.stdout, accepted.stderr

    assert worker.stop() == 0
    assert {event["level"] for event in worker.events()} == {"info"}
    assert [path.name for path in pod.volumes["tmp"].iterdir()] == ["kernels"]
    assert files_in(pod.volumes["tmp"] / "kernels") == files_in(image.files / "kernels" / PROCESSORS[0])


@pytest.mark.kafka
@pytest.mark.parametrize("password", [None, "console-secret"])
def test_the_consoles_pod_serves_and_passes_its_probe(image, kafka, password, tmp_path, request):
    """There is no pod network, so the console gets a free port on loopback."""
    values = {
        "settings": {"brokers": kafka.address},
        "console": {"password": {"secret": "console" if password else ""}},
    }
    pod = Pod(image, chart.render(values), tmp_path, {"console": {"password": str(password).encode()}}, name="console")
    port, log = free_port(), tmp_path / "console.log"
    environment = pod.environment | {"RASID_CONSOLE_LISTEN": f"127.0.0.1:{port}"}
    with log.open("wb") as output:
        command = pod.command(*image.config["ENTRYPOINT"], *pod.container["args"])
        console = Container(subprocess.Popen(command, env=environment, stdout=output, stderr=output), log)
    request.addfinalizer(console.kill)
    console.until(lambda: page(f"http://127.0.0.1:{port}/", password)[0] == 200, "the console")
    probe = pod.container["livenessProbe"]
    if password:
        assert page(f"http://127.0.0.1:{port}/")[0] == 401
        assert page(f"http://127.0.0.1:{port}{probe['httpGet']['path']}")[0] == 200
    else:
        assert run(pod, *(each.replace("6067", str(port)) for each in probe["exec"]["command"])).returncode == 0
    assert (pod.volumes["database"] / "console.db").exists()
    assert console.stop() == 0


@pytest.mark.kafka
def test_the_full_pod_uses_its_secrets_and_its_model(image, kafka, authority, started, tmp_path):
    client = authority.issue_cert("rasid")
    secrets = {
        "kafka-user": {"username": b"rasid", "password": PASSWORD.encode()},
        "kafka-ca": {"ca.crt": authority.cert_pem.bytes()},
        "kafka-client": {
            "tls.crt": client.cert_chain_pems[0].bytes(),
            "tls.key": _key(client, KEY_PASSWORD),
            "key-password": KEY_PASSWORD,
        },
    }
    (tmp_path / "claim/desks").mkdir(parents=True)
    model = save_model(load_model().classifier, "ours", tmp_path / "claim" / chart.FULL["model"]["file"])
    here = {"brokers": f"127.0.0.1:{kafka.ports['SECURE']}", "web_port": free_port()}
    objects = chart.render(chart.FULL | {"settings": chart.FULL["settings"] | here})
    kafka.create("crawl.pages")
    worker = started(Pod(image, objects, tmp_path, secrets, {"models": tmp_path / "claim"}))

    text = json.loads(RECORDS[0])["text"]
    kafka.send("crawl.pages", encoded([{"link": "https://m.example.com/1", "story": {"body": text}}]))
    verdicts = lambda: [json.loads(each.value()) for each in kafka.read("news.verdicts")]  # noqa: E731
    (verdict,) = worker.until(lambda: [each for each in verdicts() if each["input"]["topic"] == "crawl.pages"], "it")
    assert (verdict["source"], verdict["model"]) == ("example.com/pages", model.name)
