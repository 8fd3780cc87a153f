import pytest

from rasid.errors import RasidError
from rasid.kafka.connection import aiokafka_options, librdkafka_options
from rasid.kafka.settings import WorkerSettings
from rasid.kafka.topics import Names

USER = {"sasl_username": "rasid", "sasl_password": "hunter2"}
OAUTH = USER | {"sasl_mechanism": "OAUTHBEARER", "oauth_token_url": "https://login.example/token"}


def test_brokers_are_a_list_or_a_string_and_get_kafkas_port():
    for brokers in ("a, b:1,[::1]", ["a", "b:1", "[::1]"]):
        assert WorkerSettings.load(brokers=brokers).brokers == "a:9092,b:1,[::1]:9092"


@pytest.mark.parametrize(
    ("settings", "protocol"),
    [({}, "PLAINTEXT"), ({"tls_ca_file": "ca.pem"}, "SSL"), (USER, "SASL_SSL"), ({"security_protocol": "ssl"}, "SSL")],
)
def test_credentials_imply_tls(settings, protocol):
    assert WorkerSettings.load(**settings).protocol == protocol


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"brokers": "kafka://user:hunter2@host"}, "HOST:PORT"),
        ({"sasl_username": "rasid"}, "SASL needs"),
        (USER | {"security_protocol": "PLAINTEXT"}, "SASL credentials are set"),
        (USER | {"sasl_password_file": "file"}, "not both"),
        ({"tls_ca_file": "ca.pem", "security_protocol": "PLAINTEXT"}, "TLS files are set"),
        ({"tls_cert_file": "me.pem"}, "needs both"),
        (USER | {"sasl_mechanism": "OAUTHBEARER"}, "needs oauth_token_url"),
        (OAUTH | {"sasl_mechanism": "PLAIN"}, "oauth_token_url is set, but"),
        (OAUTH | {"oauth_token_url": "http://login.example/token"}, "https://"),
        (OAUTH | {"oauth_token_url": "https://rasid:hunter2@login.example/token"}, "no user or password"),
        (OAUTH | {"oauth_extensions": {"auth": "x"}}, "the key auth"),
        ({"sasl_mechanism": "AWS_MSK_IAM"}, "needs aws_region"),
        (USER | {"sasl_mechanism": "AWS_MSK_IAM"}, "no user name or password"),
        ({"aws_region": "me-south-1"}, "aws_region is set, but"),
        ({"prefix": "a b"}, "prefix"),
    ],
)
def test_a_contradiction_is_named_and_no_secret_is(settings, message):
    with pytest.raises(RasidError, match=message) as caught:
        WorkerSettings.load(**settings)
    assert "hunter2" not in str(caught.value)


def test_settings_do_not_show_their_secrets():
    assert "hunter2" not in repr(WorkerSettings.load(**USER))


@pytest.mark.parametrize("saved", [b"pass word", b"pass word\n", b"\xef\xbb\xbfpass word\r\n\r\n"])
def test_a_password_file_is_read_however_an_editor_saved_it(saved, tmp_path):
    (tmp_path / "secret").write_bytes(saved)
    settings = WorkerSettings.load(sasl_username="rasid", sasl_password_file=tmp_path / "secret")
    assert aiokafka_options(settings)["sasl_plain_password"] == "pass word"
    assert librdkafka_options(settings)["sasl.password"] == "pass word"


@pytest.mark.parametrize("saved", [b"", b"one\ntwo", "word".encode("utf-16"), None])
def test_a_password_file_that_holds_no_password_is_refused(saved, tmp_path):
    if saved is not None:
        (tmp_path / "secret").write_bytes(saved)
    with pytest.raises(RasidError, match="sasl_password_file"):
        aiokafka_options(WorkerSettings.load(sasl_username="rasid", sasl_password_file=tmp_path / "secret"))


def test_an_output_cannot_be_an_input():
    with pytest.raises(RasidError, match="cannot be an input"):
        Names.of(WorkerSettings.load(inputs=["rasid.flagged"]))
