"""An OpenID Connect provider on loopback: it signs real JWTs for one client, and Kafka checks them against its key."""

import base64
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus

import trustme
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

CLIENT, SECRET, AUDIENCE, ISSUER = "rasid", "s3cret: with+odd/signs", "kafka", "https://issuer.example"


def pem_for_kafka(certificate):
    """A trustme certificate with its key as PKCS #8, which alone Kafka reads."""
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return key + certificate.cert_chain_pems[0].bytes()


def _base64(value):
    data = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Provider(ThreadingHTTPServer):
    """A context manager. `answer`, if set, is the status, headers and body that every request gets."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.lifetime, self.answer, self.forms, self.issued = 3600, None, [], []
        self.url = f"https://127.0.0.1:{self.server_port}/token"
        self.ca_file, self.keys_file = folder / "provider-ca.pem", folder / "keys.json"
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self._key = rsa.generate_private_key(65537, 2048)
        modulus = self._key.public_key().public_numbers().n.to_bytes(256)
        key = {"kty": "RSA", "alg": "RS256", "use": "sig", "kid": "1", "n": _base64(modulus), "e": "AQAB"}
        self.keys_file.write_text(json.dumps({"keys": [key]}))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def issue(self, audience):
        now = int(time.time())
        claims = {"sub": CLIENT, "iss": ISSUER, "aud": audience, "iat": now, "exp": now + 1 + self.lifetime}
        signed = f"{_base64({'alg': 'RS256', 'kid': '1'})}.{_base64(claims)}"
        self.issued.append(f"{signed}.{_base64(self._key.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}")
        return {"access_token": self.issued[-1], "token_type": "Bearer", "expires_in": self.lifetime}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        self.server.forms.append(form)
        client = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
        if self.server.answer:
            status, headers, body = self.server.answer
        elif [*map(unquote_plus, client.split(":")), form["grant_type"]] == [CLIENT, SECRET, "client_credentials"]:
            status, headers, body = 200, {}, json.dumps(self.server.issue(form.get("audience", AUDIENCE)))
        else:
            status, headers, body = 401, {}, json.dumps({"error": "invalid_client", "error_description": client})
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass
