"""The worker's settings: those it shares with `rasid score`, and Kafka, security, the web port and logs."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from rasid.errors import RasidError
from rasid.settings import Settings

_BROKER = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?", re.ASCII)
_NAME = r"^[A-Za-z0-9._-]+$"
_KAFKA_PORT = 9092
_MSK_REGION = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?:")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# RFC 7628 allows only these characters in the extensions of a token.
_ExtensionKey = Annotated[str, Field(pattern="^[A-Za-z]+$")]
_ExtensionValue = Annotated[str, Field(pattern="^[ -~]+$")]
_OAUTH = ("oauth_token_url", "oauth_scope", "oauth_audience", "oauth_extensions", "oauth_ca_file")


class WorkerSettings(Settings):
    """`docs/kafka.md` and `docs/security.md` describe each setting. Times are in seconds."""

    brokers: str = "localhost:9092"
    group: Annotated[str, Field(pattern=_NAME, max_length=200)] = "rasid"
    prefix: Annotated[str, Field(pattern=_NAME, max_length=200)] = "rasid."
    partitions: Annotated[int, Field(ge=1, le=1024)] | None = None
    session_timeout: Annotated[float, Field(ge=1, le=300)] = 20

    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] | None = None
    tls_ca_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_key_password: SecretStr | None = None
    tls_key_password_file: Path | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"] = "SCRAM-SHA-512"
    sasl_username: str | None = None
    sasl_password: SecretStr | None = None
    sasl_password_file: Path | None = None
    oauth_token_url: str | None = None
    oauth_scope: str | None = None
    oauth_audience: str | None = None
    oauth_extensions: dict[_ExtensionKey, _ExtensionValue] = Field(default_factory=dict)
    oauth_ca_file: Path | None = None
    aws_region: Annotated[str, Field(pattern="^[a-z0-9-]+$")] | None = None

    web_host: str = "127.0.0.1"
    web_port: Annotated[int, Field(ge=0, le=65535)] = 6066
    stuck_after: Annotated[float, Field(ge=1)] = 120
    max_source_series: Annotated[int, Field(ge=0, le=10_000)] = 500

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] = "json"

    @field_validator("brokers", mode="before")
    @classmethod
    def _list_brokers(cls, value: object) -> str:
        """Take a list or a string with commas, and give each address its port."""
        addresses = []
        for address in value if isinstance(value, list) else str(value).split(","):
            match = _BROKER.fullmatch(str(address).strip())
            if not match or int(match[2] or 0) > 65535:
                raise ValueError("should be HOST:PORT, with commas between several and no scheme")
            addresses.append(f"{match[1]}:{match[2] or _KAFKA_PORT}")
        if not addresses:
            raise ValueError("should name a broker")
        return ",".join(addresses)

    @field_validator("oauth_token_url")
    @classmethod
    def _keep_the_secret_private(cls, value: str | None) -> str | None:
        if value is not None:
            url = urlsplit(value)
            if not url.hostname or "@" in url.netloc or not re.fullmatch("[!-~]+", value) or url.port == 0:
                raise ValueError("should be a URL, with no user or password in it")
            if url.scheme != "https" and not (url.scheme == "http" and url.hostname in _LOOPBACK):
                raise ValueError("should start with https://, since the client's secret is sent there")
        return value

    @field_validator("security_protocol", "sasl_mechanism", mode="before")
    @classmethod
    def _upper_case(cls, value: object) -> object:
        return value.upper() if isinstance(value, str) else value

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _lower_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_security(self) -> Self:
        """A credential that would go unused is refused, so that nobody believes a connection safer than it is."""
        for name in ("sasl_password", "tls_key_password"):
            if getattr(self, name) and getattr(self, f"{name}_file"):
                raise RasidError(f"set {name} or {name}_file, not both")
        has_password = bool(self.sasl_password or self.sasl_password_file)
        if self.sasl_mechanism == "AWS_MSK_IAM":
            if self.sasl_username or has_password or self.protocol != "SASL_SSL":
                raise RasidError("AWS_MSK_IAM takes no user name or password, and needs security_protocol SASL_SSL")
            if not self.msk_region:
                raise RasidError("AWS_MSK_IAM needs aws_region, since the brokers' names do not give it")
        elif self.uses_sasl and not (self.sasl_username and has_password):
            raise RasidError("SASL needs sasl_username, and sasl_password or sasl_password_file")
        if not self.uses_sasl and (self.sasl_username or has_password):
            raise RasidError(f"SASL credentials are set, but security_protocol is {self.protocol}")
        if not self.uses_tls and (self.tls_ca_file or self.tls_cert_file or self.tls_key_file):
            raise RasidError(f"TLS files are set, but security_protocol is {self.protocol}")
        if bool(self.tls_cert_file) != bool(self.tls_key_file):
            raise RasidError("mutual TLS needs both tls_cert_file and tls_key_file")
        return self

    @model_validator(mode="after")
    def _check_tokens(self) -> Self:
        if self.sasl_mechanism == "OAUTHBEARER":
            if not (self.oauth_token_url and self.uses_sasl):
                raise RasidError("OAUTHBEARER needs oauth_token_url, and the client's id and secret as the SASL user")
            if "auth" in self.oauth_extensions:
                raise RasidError("oauth_extensions cannot have the key auth, which holds the token")
        elif unused := [name for name in _OAUTH if getattr(self, name)]:
            raise RasidError(f"{unused[0]} is set, but sasl_mechanism is {self.sasl_mechanism} and not OAUTHBEARER")
        if self.aws_region and self.sasl_mechanism != "AWS_MSK_IAM":
            raise RasidError(f"aws_region is set, but sasl_mechanism is {self.sasl_mechanism} and not AWS_MSK_IAM")
        return self

    @property
    def protocol(self) -> str:
        """`security_protocol`, or where it is unset the safest one that the other settings imply."""
        if self.security_protocol:
            return self.security_protocol
        if self.sasl_username or self.sasl_password or self.sasl_password_file or self.sasl_mechanism == "AWS_MSK_IAM":
            return "SASL_SSL"
        return "SSL" if self.tls_ca_file or self.tls_cert_file or self.tls_key_file else "PLAINTEXT"

    @property
    def uses_tls(self) -> bool:
        return self.protocol.endswith("SSL")

    @property
    def uses_sasl(self) -> bool:
        return self.protocol.startswith("SASL")

    @property
    def msk_region(self) -> str | None:
        """`aws_region`, or the region in the name of an Amazon MSK broker."""
        named = _MSK_REGION.search(self.brokers)
        return self.aws_region or (named[1] if named else None)

    @property
    def credentials(self) -> str:
        """What the broker is shown, in words for a message."""
        if self.sasl_mechanism == "AWS_MSK_IAM":
            return f"the AWS identity in the region {self.msk_region}"
        if self.sasl_mechanism == "OAUTHBEARER":
            return f"the token of the client {self.sasl_username!r}"
        return f"the user name or password of {self.sasl_username!r}"

    def secret(self, name: Literal["sasl_password", "tls_key_password"]) -> str | None:
        """A password, from its setting or from its file less the line ending that an editor adds."""
        path: Path | None = getattr(self, f"{name}_file")
        if path is None:
            value: SecretStr | None = getattr(self, name)
            return value.get_secret_value() if value else None
        try:
            secret = path.read_text(encoding="utf-8-sig").strip("\r\n")
        except OSError as error:
            raise RasidError(f"cannot read {name}_file {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise RasidError(f"{name}_file {path} is not UTF-8; save it as UTF-8") from None
        if not secret or "\n" in secret or "\0" in secret:
            raise RasidError(f"{name}_file {path} must hold the password alone, on one line of UTF-8")
        return secret
