"""The security settings as each of the two Kafka clients takes them. Certificates and host names are always verified.

aiokafka carries the worker's records. librdkafka does what it cannot: topics' ids and permissions, and the commands.
"""

import logging
import ssl
from typing import Any

from rasid.errors import RasidError
from rasid.kafka.settings import WorkerSettings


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
    if settings.uses_sasl:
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
    if settings.uses_sasl:
        options["sasl.mechanism"] = settings.sasl_mechanism
        options["sasl.username"] = settings.sasl_username
        options["sasl.password"] = settings.secret("sasl_password")
    return {key: value for key, value in options.items() if value is not None}


def _tls_context(settings: WorkerSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca_file)
    except OSError as error:
        raise RasidError(f"cannot use tls_ca_file {settings.tls_ca_file}: {_why(error)}") from None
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
