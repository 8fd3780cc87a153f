"""TLS, SASL and ACLs, on a real broker that enforces them."""

import asyncio
from contextlib import ExitStack

import pytest
import trustme
from aiokafka.client import AIOKafkaClient
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from rasid import sample
from rasid.errors import RasidError
from rasid.kafka.cluster import Cluster
from rasid.kafka.connection import aiokafka_options, check_certificate
from rasid.kafka.settings import WorkerSettings
from tests.support.kafka import Kafka, wait_for
from tests.support.workers import Deployment, Forked, encoded

pytestmark = pytest.mark.kafka
PASSWORD = "correct-horse-battery"
OUTPUTS = ("verdicts", "flagged", "incidents", "dead-letters")
READ, WRITE = AclOperation.READ, AclOperation.WRITE
RECORDS = [*encoded(sample.records()), b"{"]


def without_key_identifier(certificate, authority):
    """The certificate with its key, signed again without an Authority Key Identifier, as Strimzi's are."""
    old = x509.load_pem_x509_certificate(certificate.cert_chain_pems[0].bytes())
    kept = [each for each in old.extensions if not isinstance(each.value, x509.AuthorityKeyIdentifier)]
    dates = old.not_valid_before_utc, old.not_valid_after_utc
    new = x509.CertificateBuilder(old.issuer, old.subject, old.public_key(), old.serial_number, *dates, kept)
    signed = new.sign(serialization.load_pem_private_key(authority.private_key_pem.bytes(), None), hashes.SHA256())
    return certificate.private_key_pem.bytes() + signed.public_bytes(serialization.Encoding.PEM)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, authority, stranger = tmp_path_factory.mktemp("secrets"), trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    stranger.cert_pem.write_to_path(folder / "other-ca.pem")
    (folder / "broker.pem").write_bytes(without_key_identifier(authority.issue_cert("127.0.0.1"), authority))
    authority.issue_cert("elsewhere.example").private_key_and_cert_chain_pem.write_to_path(folder / "elsewhere.pem")
    client = authority.issue_cert("rasid.example", common_name="rasid")
    client.cert_chain_pems[0].write_to_path(folder / "client.pem")
    keys = {"client.key": client.private_key_pem.bytes()}
    for name in ("broker.pem", "elsewhere.pem"):
        keys[name] = (folder / name).read_bytes()
    for name, pem in keys.items():
        # Kafka reads only PKCS #8. The client's key has a password.
        lock = serialization.BestAvailableEncryption(PASSWORD.encode()) if name == "client.key" else None
        key = serialization.load_pem_private_key(pem, None).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock or serialization.NoEncryption()
        )
        (folder / name).write_bytes(key + b"".join(pem.partition(b"-----BEGIN CERTIFICATE")[1:]))
    (folder / "password").write_text(PASSWORD + "\n")
    return folder


@pytest.fixture(scope="module")
def secured(files, tmp_path_factory):
    """Only the tests' own client, on the plain listener, may do as it likes."""
    module = "org.apache.kafka.common.security"
    scram = f"{module}.scram.ScramLoginModule required;"
    plain = f'{module}.plain.PlainLoginModule required user_rasid="{PASSWORD}";'
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": files / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": files / "ca.pem",
        "ssl.principal.mapping.rules": "RULE:^.*CN=([a-z]+).*$/$1/",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.misnamed.ssl.keystore.type": "PEM",
        "listener.name.misnamed.ssl.keystore.location": files / "elsewhere.pem",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.sasl.plain.sasl.jaas.config": plain,
    }
    listeners = {"SASL": "SASL_SSL", "MUTUAL": "SSL", "TLS": "SSL", "MISNAMED": "SSL"}
    with Kafka(tmp_path_factory.mktemp("kafka"), properties, listeners) as kafka:
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            user = UserScramCredentialUpsertion("rasid", ScramCredentialInfo(mechanism, 4096), PASSWORD.encode())
            kafka.admin.alter_user_scram_credentials([user])["rasid"].result()
        yield kafka


@pytest.fixture
def ways_in(secured, files):
    def through(listener, **settings):
        return {"brokers": f"127.0.0.1:{secured.ports[listener]}", "tls_ca_file": files / "ca.pem"} | settings

    user = {"sasl_username": "rasid", "sasl_password_file": files / "password"}
    key = {"tls_cert_file": files / "client.pem", "tls_key_file": files / "client.key", "tls_key_password": PASSWORD}
    return {
        "scram-512": through("SASL", **user),
        "scram-256": through("SASL", **user, sasl_mechanism="SCRAM-SHA-256"),
        "plain": through("SASL", sasl_username="rasid", sasl_password=PASSWORD, sasl_mechanism="PLAIN"),
        "mutual": through("MUTUAL", **key),
        "tls": through("TLS"),
        "no-certificate": through("MUTUAL"),
        "misnamed": through("MISNAMED"),
    }


def least_acls(deployment):
    """Those that docs/security.md lists for the worker, without the optional ones."""
    rights = [(ResourceType.GROUP, deployment.group, READ), (ResourceType.TOPIC, deployment.input, READ)]
    for name in ("measurements", "changelog", *OUTPUTS):
        operations = (WRITE,) if name in OUTPUTS else (READ, WRITE)
        rights += [(ResourceType.TOPIC, deployment.topic(name), operation) for operation in operations]
    return rights


def binding(right, kind=AclBinding):
    resource, name, operation = right
    return kind(resource, name, ResourcePatternType.LITERAL, "User:rasid", "*", operation, AclPermissionType.ALLOW)


def grant(kafka, rights):
    for created in kafka.admin.create_acls([binding(right) for right in rights]).values():
        created.result()


def revoke(kafka, right):
    unwanted = binding(right, AclBindingFilter)
    assert kafka.admin.delete_acls([unwanted])[unwanted].result()
    wait_for(lambda: not kafka.admin.describe_acls(unwanted).result(), "the ACL to go")


@pytest.fixture
def provision(secured, ways_in, tmp_path):
    """Makes a deployment as an administrator would: the topics in advance, and the least ACLs."""

    def provision(way):
        deployment = stack.enter_context(Deployment(secured, tmp_path, log_level="debug", **ways_in[way]))
        grant(secured, least_acls(deployment))
        for name in ("measurements", "changelog", *OUTPUTS):
            secured.create(
                deployment.topic(name),
                2,
                {"cleanup.policy": "compact" if name == "changelog" else "delete"},
            )
        return deployment

    with ExitStack() as stack:
        yield provision


@pytest.mark.parametrize("way", ["scram-512", "scram-256", "plain", "mutual", "tls"])
def test_the_worker_runs_with_the_least_acls_and_logs_no_secret(way, provision):
    deployment = provision(way)
    deployment.send(RECORDS)
    worker = deployment.start(Forked)
    deployment.settle()
    assert len(deployment.outputs("verdicts")) + len(deployment.dead_letters()) == len(RECORDS)
    assert deployment.outputs("flagged")
    assert deployment.outputs("incidents")
    # A client without a certificate is the anonymous user, who may do anything on this broker.
    assert worker.metric("rasid_unwritable_topic") == (0 if way == "tls" else 2)
    assert PASSWORD not in worker.log.read_text() + worker.get("/metrics")[1]
    if way == "scram-512":
        assert "Forgot" in deployment.command("reset", "sport.example.org").stdout
        refused = deployment.command("feed", worker.log)
        assert refused.returncode == 1
        assert "authorization failed" in refused.stderr.lower()
        assert worker.stop() == 0
        assert deployment.start(Forked).ready().metric("rasid_source_records", source="sport.example.org") == 0


def test_a_wrong_password_ends_the_worker_with_a_message_that_says_so(provision):
    worker = provision("scram-512").start(Forked, sasl_password_file=None, sasl_password="not-the-password")
    assert "Kafka refused the user name or password of 'rasid'" in worker.failure()
    assert "not-the-password" not in worker.log.read_text()


def test_an_untrusted_certificate_ends_the_worker_with_a_message_that_says_so(provision, files):
    worker = provision("scram-512").start(Forked, tls_ca_file=files / "other-ca.pem")
    assert "certificate is not trusted" in worker.failure()


@pytest.mark.parametrize(
    ("way", "changes", "message"),
    [
        ("tls", {"tls_ca_file": None, "security_protocol": "SSL"}, "certificate is not trusted"),
        ("misnamed", {}, "for another host name"),
        ("no-certificate", {}, "client certificate"),
        ("plain", {"sasl_password": "wrong"}, "refused the user name or password"),
        ("mutual", {"tls_key_password": "wrong"}, "wrong key or password"),
        ("mutual", {"tls_key_password": None}, "wrong key or password"),
        ("tls", {"tls_ca_file": "missing.pem"}, "tls_ca_file missing.pem: No such file"),
    ],
)
def test_other_faults_of_a_connection_are_named(way, changes, message, ways_in):
    with pytest.raises(RasidError, match=message):
        Cluster(WorkerSettings.load(**ways_in[way] | changes)).connect()


def test_both_clients_trust_a_certificate_without_an_authority_key_identifier(ways_in):
    settings = WorkerSettings.load(**ways_in["tls"])
    Cluster(settings).connect()
    check_certificate(settings)

    async def brokers():
        client = AIOKafkaClient(**aiokafka_options(settings))
        try:
            await client.bootstrap()
            return client.cluster.brokers()
        finally:
            await client.close()

    assert asyncio.run(brokers())


def test_the_workers_own_client_verifies_too_and_says_why(ways_in, files):
    with pytest.raises(RasidError, match="is not trusted: IP address mismatch"):
        check_certificate(WorkerSettings.load(**ways_in["misnamed"]))
    with pytest.raises(RasidError, match="is not trusted: unable to get local issuer"):
        check_certificate(WorkerSettings.load(**ways_in["tls"] | {"tls_ca_file": files / "other-ca.pem"}))


@pytest.mark.parametrize(("name", "operation"), [("flagged", WRITE), ("measurements", WRITE), ("changelog", READ)])
def test_a_missing_acl_is_named_at_the_start(name, operation, provision, secured):
    deployment = provision("scram-512")
    revoke(secured, (ResourceType.TOPIC, deployment.topic(name), operation))
    with pytest.raises(RasidError, match="the ACLs do not allow") as caught:
        Cluster(WorkerSettings.load(**deployment.settings)).prepare()
    assert deployment.topic(name) in str(caught.value)


@pytest.mark.parametrize("running", [False, True])
def test_losing_the_group_ends_the_worker_instead_of_leaving_it_alive_and_idle(running, provision, secured):
    deployment = provision("scram-512")
    worker = deployment.start(Forked).ready() if running else None
    revoke(secured, (ResourceType.GROUP, deployment.group, READ))
    assert (
        f"the ACLs do not allow Read on the group {deployment.group}" in (worker or deployment.start(Forked)).failure()
    )
