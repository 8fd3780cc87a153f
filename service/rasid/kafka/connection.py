"""The security settings as each of the two Kafka clients takes them. Certificates and host names are always verified.

aiokafka carries the worker's records. librdkafka does what it cannot: topics' ids and permissions, and the commands.
"""

import asyncio
import logging
import socket
import ssl
from pathlib import Path
from typing import Any

lazy from aiokafka.abc import AbstractTokenProvider
lazy from aiokafka.errors import KafkaConnectionError

from rasid.errors import RasidError
from rasid.kafka.settings import WorkerSettings
from rasid.kafka.tokens import Tokens, msk_tokens, oidc_tokens

HANDSHAKE_SECONDS = 3
# Python turns these on, and librdkafka has neither. The first refuses a certificate without an Authority Key
# Identifier, such as Strimzi's. The second trusts an intermediate authority without its root.
_NOT_IN_LIBRDKAFKA = ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN


def aiokafka_options(settings: WorkerSettings) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap_servers": settings.brokers,
        "client_id": "rasid",
        "security_protocol": settings.protocol,
        "request_timeout_ms": int(max(30, settings.session_timeout + 5) * 1000),
        "metadata_max_age_ms": 10_000,
    }
    if settings.uses_tls:
        options["ssl_context"] = _tls_context(settings)
    if tokens := _tokens(settings):
        options["sasl_mechanism"] = "OAUTHBEARER"
        options["sasl_oauth_token_provider"] = _token_provider(tokens, settings.oauth_extensions)
    elif settings.uses_sasl:
        options["sasl_mechanism"] = settings.sasl_mechanism
        options["sasl_plain_username"] = settings.sasl_username
        options["sasl_plain_password"] = settings.secret("sasl_password")
    return options


def librdkafka_options(settings: WorkerSettings) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap.servers": settings.brokers,
        "client.id": "rasid",
        "security.protocol": settings.protocol,
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
        "reconnect.backoff.max.ms": 1000,
        "log_level": logging.NOTSET,
    }
    if settings.uses_tls:
        _tls_context(settings)  # Names a file that cannot be used, which librdkafka does not.
        system = ssl.get_default_verify_paths()
        options["ssl.ca.location"] = str(settings.tls_ca_file or system.cafile or system.capath or "probe")
    if settings.tls_cert_file:
        options["ssl.certificate.location"] = str(settings.tls_cert_file)
        options["ssl.key.location"] = str(settings.tls_key_file)
        options["ssl.key.password"] = settings.secret("tls_key_password")
    if tokens := _tokens(settings):
        options["sasl.mechanism"] = "OAUTHBEARER"
        # librdkafka calls this on a thread of its own, and again 10 seconds after an error.
        options["oauth_cb"] = lambda _: (*tokens.current(), "rasid", settings.oauth_extensions)
    elif settings.uses_sasl:
        options["sasl.mechanism"] = settings.sasl_mechanism
        options["sasl.username"] = settings.sasl_username
        options["sasl.password"] = settings.secret("sasl_password")
    return {key: value for key, value in options.items() if value is not None}


def check_certificate(settings: WorkerSettings) -> None:
    """Say why aiokafka would not trust the brokers. Its own message is only "Unable to bootstrap"."""
    if not settings.uses_tls:
        return
    context, refusal = _tls_context(settings), None
    for address in settings.brokers.split(","):
        host, _, port = address.rpartition(":")
        host = host.strip("[]")
        try:
            with socket.create_connection((host, int(port)), HANDSHAKE_SECONDS) as connection:
                context.wrap_socket(connection, server_hostname=host).close()
            return
        except ssl.SSLCertVerificationError as error:
            refusal = f"the certificate of the broker {address} is not trusted: {error.verify_message}"
        except OSError:
            continue
    if refusal:
        raise RasidError(refusal)


def _tokens(settings: WorkerSettings) -> Tokens | None:
    """The first token is fetched here, since neither client passes on why there is none."""
    if settings.sasl_mechanism == "OAUTHBEARER":
        tokens = oidc_tokens(settings, _trusting(settings.oauth_ca_file, "oauth_ca_file"))
    elif settings.sasl_mechanism == "AWS_MSK_IAM":
        tokens = msk_tokens(str(settings.msk_region))
    else:
        return None
    tokens.current()
    return tokens


def _token_provider(tokens: Tokens, extensions: dict[str, str]) -> object:
    class Provider(AbstractTokenProvider):  # type: ignore[misc]
        async def token(self) -> str:
            try:
                return (await asyncio.to_thread(tokens.current)).value
            except RasidError as error:
                # aiokafka tries again after this error, as it does when a broker is away.
                raise KafkaConnectionError(str(error)) from None

        def extensions(self) -> dict[str, str]:
            return extensions

    return Provider()


def _trusting(authorities: Path | None, setting: str) -> ssl.SSLContext:
    """A context that verifies the chain, the dates and the host name in the same way on every version of Python."""
    try:
        context = ssl.create_default_context(cafile=authorities)
    except OSError as error:
        raise RasidError(f"cannot use {setting} {authorities}: {_why(error)}") from None
    context.verify_flags &= ~_NOT_IN_LIBRDKAFKA
    return context


def _tls_context(settings: WorkerSettings) -> ssl.SSLContext:
    context = _trusting(settings.tls_ca_file, "tls_ca_file")
    if settings.tls_cert_file:
        # Without a password, even an empty one, OpenSSL would ask for it on the terminal.
        password = settings.secret("tls_key_password") or ""
        try:
            context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file, password)
        except OSError as error:
            raise RasidError(
                f"cannot use tls_cert_file {settings.tls_cert_file} with tls_key_file {settings.tls_key_file}: "
                f"{_why(error)}"
            ) from None
    return context


def _why(error: OSError) -> str | None:
    if isinstance(error, ssl.SSLError):
        return f"not PEM, or the wrong key or password ({error.reason or error.library})"
    return error.strerror
