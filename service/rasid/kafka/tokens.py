"""Tokens for SASL OAUTHBEARER, from an OpenID Connect provider or from Amazon's signer. Both clients use them."""

import base64
import json
import logging
import ssl
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from typing import Annotated, NamedTuple
from urllib.parse import quote_plus, urlencode

import msgspec

from rasid.errors import RasidError
from rasid.kafka.settings import WorkerSettings

# Less than the 10 seconds for which librdkafka waits for its first token.
REQUEST_SECONDS = 8
# Every connection asks for a token, so a failure is remembered for this long to spare the provider.
RETRY_SECONDS = 2
# The second half of a token's life is the time that the provider may be away without harm.
RENEWAL_SHARE = 0.5
# For a provider that does not say how long its tokens last.
DEFAULT_LIFETIME_SECONDS = 60
_MAX_ANSWER_BYTES = 2**20
log = logging.getLogger(__name__)


class Token(NamedTuple):
    """`expiry` is in seconds since 1970."""

    value: str
    expiry: float


class Tokens:
    """Keeps one token and renews it when half of its life has passed. Any thread may ask for it."""

    def __init__(self, fetch: Callable[[], Token], clock: Callable[[], float] = time.time) -> None:
        self._fetch, self._clock = fetch, clock
        self._lock = threading.Lock()
        self._token: Token | None = None
        self._next_fetch = 0.0
        self._failure = "the token provider gave a token that has already expired; check this machine's clock"

    def current(self) -> Token:
        """A token that has not expired, or a `RasidError` that says why there is none."""
        with self._lock:
            if self._clock() >= self._next_fetch:
                self._renew()
            if self._token is None or self._token.expiry <= self._clock():
                raise RasidError(self._failure)
            return self._token

    def _renew(self) -> None:
        try:
            self._token = self._fetch()
            self._next_fetch = self._clock() + (self._token.expiry - self._clock()) * RENEWAL_SHARE
        except RasidError as error:
            self._failure, self._next_fetch = str(error), self._clock() + RETRY_SECONDS
            if self._token is not None:
                log.warning("cannot renew the token for Kafka; trying again", extra={"error": self._failure})


def oidc_tokens(settings: WorkerSettings, context: ssl.SSLContext) -> Tokens:
    """Tokens by OAuth's client credentials grant (RFC 6749, section 4.4). `context` verifies the endpoint."""
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=context), _NoRedirects)
    return Tokens(partial(_ask_endpoint, settings, opener))


def msk_tokens(region: str) -> Tokens:
    """Tokens for Amazon MSK, signed with the credentials that the AWS SDK finds."""
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
        from botocore.credentials import CredentialProvider
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session
    except ImportError:
        raise RasidError("AWS_MSK_IAM needs Amazon's signer: install Rasid with its extra `msk`") from None

    class Found(CredentialProvider):  # type: ignore[misc]
        """The SDK's usual search. The signer's own does not say so when it finds nothing."""

        def load(self) -> object:
            if credentials := Session().get_credentials():
                return credentials.get_frozen_credentials()
            raise RasidError("AWS_MSK_IAM found no AWS credentials; give the process a role, a profile or access keys")

    def sign() -> Token:
        try:
            value, expiry_ms = MSKAuthTokenProvider.generate_auth_token_from_credentials_provider(region, Found())
        except (BotoCoreError, ClientError, OSError, ValueError) as error:
            raise RasidError(f"cannot get AWS credentials for AWS_MSK_IAM: {error}") from None
        return Token(value, expiry_ms / 1000)

    return Tokens(sign)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the client's secret to another address."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class _Grant(msgspec.Struct):
    access_token: Annotated[str, msgspec.Meta(pattern=r"^[\w.~+/-]+=*\Z")]
    expires_in: Annotated[float, msgspec.Meta(gt=0, lt=2**31)] = DEFAULT_LIFETIME_SECONDS


def _ask_endpoint(settings: WorkerSettings, opener: urllib.request.OpenerDirector) -> Token:
    """The secret's file is read each time, so that a rotated secret needs no restart."""
    url = str(settings.oauth_token_url)
    form = {"grant_type": "client_credentials", "scope": settings.oauth_scope, "audience": settings.oauth_audience}
    client = f"{quote_plus(settings.sasl_username or '')}:{quote_plus(settings.secret('sasl_password') or '')}"
    headers = {"Authorization": f"Basic {base64.b64encode(client.encode()).decode()}", "Accept": "application/json"}
    request = urllib.request.Request(url, urlencode({k: v for k, v in form.items() if v}).encode(), headers)
    asked = time.time()
    try:
        with opener.open(request, timeout=REQUEST_SECONDS) as response:
            # Some providers give `expires_in` as a string.
            grant = msgspec.json.decode(response.read(_MAX_ANSWER_BYTES), type=_Grant, strict=False)
    except urllib.error.HTTPError as error:
        raise RasidError(
            f"the token endpoint {url} gave the client {settings.sasl_username!r} no token: {_refusal(error)}"
        ) from None
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        advice = "; set oauth_ca_file to its authority" if isinstance(cause, ssl.SSLCertVerificationError) else ""
        raise RasidError(f"cannot reach the token endpoint {url}: {cause}{advice}") from None
    except msgspec.DecodeError as error:
        raise RasidError(f"the answer of {url} is not an OAuth token; check oauth_token_url: {error}") from None
    return Token(grant.access_token, asked + grant.expires_in)


def _refusal(error: urllib.error.HTTPError) -> str:
    """The status and OAuth's error code. The rest of the body is left out, since it may repeat the secret."""
    with error, suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        return f"HTTP {error.code}, {str(json.loads(error.read(_MAX_ANSWER_BYTES))['error'])[:64]!r}"
    return f"HTTP {error.code}"
