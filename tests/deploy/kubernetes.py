"""A real kube-apiserver and etcd on loopback. There are no controllers and no nodes, so no pod ever runs."""

import json
import secrets
import ssl
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress

import trustme

from tests.support.kafka import free_port, wait_for
from tests.support.tools import program


class Kubernetes:
    """A context manager. `kubeconfig` is the file that lets Helm in."""

    def __init__(self, folder):
        self._folder, self._running = folder, ExitStack()
        self._port, self._token = free_port(), secrets.token_hex()
        self._url = f"https://127.0.0.1:{self._port}"
        authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1")
        authority.cert_pem.write_to_path(folder / "ca.pem")
        certificate.cert_chain_pems[0].write_to_path(folder / "server.pem")
        certificate.private_key_pem.write_to_path(folder / "server.key")
        (folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        self._context = ssl.create_default_context(cafile=folder / "ca.pem")
        self.kubeconfig = folder / "kubeconfig"
        config = {
            "clusters": [{"name": "test", "cluster": {"server": self._url, "certificate-authority": "ca.pem"}}],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config"} | config))

    def __enter__(self):
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        with ExitStack() as starting:
            self._running = starting
            self._start(
                "etcd",
                f"--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd}",
                f"--listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}",
            )
            server = self._start(
                "kube-apiserver",
                f"--etcd-servers={etcd} --bind-address=127.0.0.1 --secure-port={self._port}",
                "--advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24",
                "--tls-cert-file=server.pem --tls-private-key-file=server.key --token-auth-file=tokens.csv",
                "--authorization-mode=RBAC --service-account-issuer=https://kubernetes.example",
                "--service-account-key-file=server.key --service-account-signing-key-file=server.key",
            )

            def ready():
                assert server.poll() is None, (self._folder / "kube-apiserver.log").read_text()
                with suppress(OSError):
                    return self.call("GET", "/readyz")[0] == 200

            wait_for(ready, "the API server")
            self._running = starting.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def call(self, method, path, body=None):
        """The status and text of the answer."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        request = urllib.request.Request(self._url + path, body and json.dumps(body).encode(), headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=60, context=self._context) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def must(self, method, path, body=None):
        """The object that a successful request gives."""
        status, text = self.call(method, path, body)
        assert status < 300, text
        return json.loads(text)

    def define(self, group, version, kind):
        """Add an operator's kind of object, with no schema."""
        plural = f"{kind.lower()}s"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions}
        definition = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}
        self.must("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        wait_for(lambda: plural in self.call("GET", f"/apis/{group}/{version}")[1], kind)

    def _start(self, name, *flags):
        with (self._folder / f"{name}.log").open("wb") as log:
            command = [program(name), *" ".join(flags).split()]
            process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        self._running.enter_context(process)
        self._running.callback(process.kill)
        return process
