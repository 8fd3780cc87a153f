"""SASL OAUTHBEARER on a real broker that checks each token's signature, and ends a session when its token expires."""

import asyncio
import base64
import os
import sys
import time
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from rasid import sample
from rasid.errors import RasidError
from rasid.kafka.cluster import Cluster
from rasid.kafka.connection import aiokafka_options, librdkafka_options
from rasid.kafka.settings import WorkerSettings
from rasid.kafka.tokens import Token, Tokens
from tests.support.identity import AUDIENCE, CLIENT, ISSUER, SECRET, Provider, pem_for_kafka
from tests.support.kafka import Kafka
from tests.support.workers import Deployment, Forked, encoded

MSK = {"sasl_mechanism": "AWS_MSK_IAM", "aws_region": "me-south-1"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tokens")


@pytest.fixture(scope="module")
def running_provider(folder):
    with Provider(folder) as provider:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.lifetime, running_provider.answer, running_provider.forms = 3600, None, []
    return running_provider


@pytest.fixture
def client(provider):
    return {
        "sasl_mechanism": "OAUTHBEARER",
        "sasl_username": CLIENT,
        "sasl_password": SECRET,
        "oauth_token_url": provider.url,
        "oauth_ca_file": provider.ca_file,
    }


@pytest.fixture(scope="module")
def broker(folder, running_provider):
    authority, keys = trustme.CA(), running_provider.keys_file.as_uri()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    (folder / "broker.pem").write_bytes(pem_for_kafka(authority.issue_cert("127.0.0.1")))
    package, listener = "org.apache.kafka.common.security.oauthbearer", "listener.name.oauth"
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "sasl.oauthbearer.jwks.endpoint.url": keys,
        "sasl.oauthbearer.expected.audience": AUDIENCE,
        "sasl.oauthbearer.expected.issuer": ISSUER,
        "sasl.oauthbearer.clock.skew.seconds": 0,
        f"{listener}.sasl.enabled.mechanisms": "OAUTHBEARER",
        f"{listener}.oauthbearer.connections.max.reauth.ms": 3_600_000,
        f"{listener}.oauthbearer.sasl.jaas.config": f"{package}.OAuthBearerLoginModule required;",
        f"{listener}.oauthbearer.sasl.server.callback.handler.class": f"{package}.OAuthBearerValidatorCallbackHandler",
    }
    with pytest.MonkeyPatch.context() as patch:
        allowed = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys}"
        patch.setenv("JAVA_TOOL_OPTIONS", f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {allowed}")
        with Kafka(folder / "kafka", properties, {"OAUTH": "SASL_SSL"}) as kafka:
            yield kafka


@pytest.fixture
def address(broker, folder):
    return {"brokers": f"127.0.0.1:{broker.ports['OAUTH']}", "tls_ca_file": folder / "ca.pem"}


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Dummy keys, and nowhere else for the SDK to look."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMYKEY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
    return monkeypatch


@pytest.mark.kafka
def test_the_worker_outlives_its_tokens_and_an_outage_of_the_provider(broker, address, client, provider, tmp_path):
    provider.lifetime, records = 4, encoded(sample.records())[:90]
    more = {"oauth_scope": "read write", "oauth_extensions": '{"logicalCluster": "lkc-1"}', "log_level": "debug"}
    with Deployment(broker, tmp_path, **address, **client, **more) as deployment:
        worker = deployment.start(Forked).ready()

        def handle(batch):
            deployment.send(batch)
            deployment.settle()

        handle(records[:30])
        time.sleep(provider.lifetime + 1)
        handle(records[30:60])
        provider.answer = 503, {}, ""
        time.sleep(provider.lifetime + 1)
        deployment.send(records[60:])
        worker.until(lambda: worker.events("cannot renew the token for Kafka; trying again"), "a warning")
        assert deployment.lag() == 30
        provider.answer = None
        deployment.settle()

        assert {verdict["input"]["offset"] for verdict in deployment.outputs("verdicts")} == set(range(90))
        assert provider.forms[0] == {"grant_type": "client_credentials", "scope": "read write"}
        log = worker.log.read_text()
        assert not [secret for secret in (SECRET, *provider.issued) if secret in log]
        assert worker.ready().stop() == 0


@pytest.mark.kafka
def test_a_client_that_is_never_polled_renews_its_token(address, client, provider):
    provider.lifetime = 2
    cluster = Cluster(WorkerSettings.load(**address, **client))
    cluster.connect()
    time.sleep(provider.lifetime + 2)
    assert cluster.admin.list_topics(timeout=30).brokers


@pytest.mark.kafka
def test_a_token_that_the_broker_refuses_is_named(address, client):
    with pytest.raises(RasidError, match=r"Kafka refused .*'rasid' with OAUTHBEARER.*invalid_token"):
        Cluster(WorkerSettings.load(**address, **client, oauth_audience="another")).connect()


@pytest.mark.parametrize(
    ("changes", "answer", "message"),
    [
        ({"sasl_password": "hunter2"}, None, "gave the client 'rasid' no token: HTTP 401, 'invalid_client'"),
        ({"oauth_ca_file": None}, None, "certificate verify failed.*set oauth_ca_file"),
        ({}, (200, {}, "<html>Sign in</html>"), "is not an OAuth token"),
        ({}, (200, {}, '{"access_token": "two\\u0001parts"}'), "is not an OAuth token"),
        ({}, (302, {"Location": "/elsewhere"}, ""), "HTTP 302"),
    ],
)
def test_a_fault_at_the_provider_is_named(changes, answer, message, client, provider):
    provider.answer = answer
    with pytest.raises(RasidError, match=message) as caught:
        librdkafka_options(WorkerSettings.load(**client | changes))
    assert "hunter2" not in str(caught.value)
    assert len(provider.forms) <= 1


def test_a_token_is_reused_then_renewed_and_kept_while_the_provider_is_away():
    now, fetches = 0, []

    def fetch():
        fetches.append(now)
        if now >= 100:
            raise RasidError("away")
        return Token(f"from {now}", now + 100)

    tokens, seen = Tokens(fetch, lambda: now), {}
    for now in (0, 49, 50, 100, 101, 149):
        seen[now] = tokens.current().value
    assert seen == {0: "from 0", 49: "from 0"} | dict.fromkeys((50, 100, 101, 149), "from 50")
    assert fetches == [0, 50, 100, 149]
    now = 150
    with pytest.raises(RasidError, match="away"):
        tokens.current()


@pytest.mark.parametrize(
    "settings",
    [
        MSK,
        {"sasl_mechanism": "aws_msk_iam", "brokers": "b-1.news.abc123.c2.kafka.me-south-1.amazonaws.com:9098"},
        {"sasl_mechanism": "AWS_MSK_IAM", "brokers": "boot-abc.c1.kafka-serverless.me-south-1.amazonaws.com:9098"},
    ],
)
def test_both_clients_get_a_request_signed_for_the_region(settings, aws):
    """Nothing is connected to: only the options are made."""
    settings = WorkerSettings.load(**settings)
    ours, theirs = aiokafka_options(settings), librdkafka_options(settings)
    assert {ours["sasl_mechanism"], theirs["sasl.mechanism"]} == {"OAUTHBEARER"}
    assert {ours["security_protocol"], theirs["security.protocol"]} == {"SASL_SSL"}
    token, expiry, *_ = theirs["oauth_cb"]("")
    assert expiry == pytest.approx(time.time() + 900, abs=120)
    for each in (token, asyncio.run(ours["sasl_oauth_token_provider"].token())):
        query = parse_qs(urlsplit(base64.urlsafe_b64decode(each + "==").decode()).query)
        key, _, *scope = query["X-Amz-Credential"][0].split("/")
        assert (key, *scope) == ("DUMMYKEY", "me-south-1", "kafka-cluster", "aws4_request")
        assert query["Action"] == ["kafka-cluster:Connect"]


@pytest.mark.kafka
def test_the_signed_request_reaches_a_broker_as_a_token(address, aws):
    """Only Amazon's brokers can accept it."""
    with pytest.raises(RasidError, match=r"Kafka refused .* with AWS_MSK_IAM.*invalid_token"):
        Cluster(WorkerSettings.load(**address, **MSK)).connect()


def test_a_lack_of_aws_credentials_or_of_the_signer_is_named(aws):
    aws.delenv("AWS_ACCESS_KEY_ID")
    aws.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(RasidError, match="found no AWS credentials"):
        librdkafka_options(WorkerSettings.load(**MSK))
    aws.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)
    with pytest.raises(RasidError, match="extra `msk`"):
        librdkafka_options(WorkerSettings.load(**MSK))
