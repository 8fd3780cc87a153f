"""`helm install` and `helm upgrade` on a real API server, in namespaces that enforce the `restricted` level."""

import itertools

import pytest

from tests.deploy import chart
from tests.deploy.chart import CHART, FULL
from tests.deploy.kubernetes import Kubernetes

_numbers = itertools.count()


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    with Kubernetes(tmp_path_factory.mktemp("kubernetes")) as cluster:
        for kind in ("ServiceMonitor", "PrometheusRule"):
            cluster.define("monitoring.coreos.com", "v1", kind)
        for kind in ("ScaledObject", "TriggerAuthentication"):
            cluster.define("keda.sh", "v1alpha1", kind)
        cluster.must("POST", "/api/v1/namespaces", {"metadata": {"name": FULL["dashboards"]["namespace"]}})
        priority = {"metadata": {"name": FULL["priorityClassName"]}, "value": 1}
        cluster.must("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", priority)
        yield cluster


class Namespace:
    """Does the work of the controllers that are not there: it makes the service accounts and the pods."""

    def __init__(self, kubernetes):
        self.kubernetes, self.name = kubernetes, f"crawl-{next(_numbers)}"
        self.core, self.apps = (f"{api}/namespaces/{self.name}" for api in ("/api/v1", "/apis/apps/v1"))
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        kubernetes.must("POST", "/api/v1/namespaces", {"metadata": {"name": self.name, "labels": labels}})
        for account in ("default", FULL["serviceAccountName"]):
            kubernetes.must("POST", f"{self.core}/serviceaccounts", {"metadata": {"name": account}})

    def helm(self, action, values=None, *flags, release="news"):
        where = ("--namespace", self.name, "--kubeconfig", self.kubernetes.kubeconfig)
        result = chart.helm(action, release, CHART, *where, *flags, values=values)
        assert result.returncode == 0, result.stderr
        return result.stderr

    def names(self, kind):
        return [each["metadata"]["name"] for each in self.kubernetes.must("GET", f"{self.core}/{kind}")["items"]]

    def pods(self):
        """The status that a pod of each deployment gets."""
        templates = [
            each["spec"]["template"] for each in self.kubernetes.must("GET", f"{self.apps}/deployments")["items"]
        ]
        pods = [each | {"metadata": each["metadata"] | {"generateName": "pod-"}} for each in templates]
        return [self.kubernetes.call("POST", f"{self.core}/pods?fieldValidation=Strict", pod)[0] for pod in pods]

    def replicas(self, scale_to=None):
        """The workers' number. It is changed as KEDA's autoscaler changes it."""
        path = f"{self.apps}/deployments/news-rasid/scale"
        if scale_to:
            self.kubernetes.must("PATCH", f"{path}?fieldManager=autoscaler", {"spec": {"replicas": scale_to}})
        return self.kubernetes.must("GET", path)["spec"]["replicas"]


@pytest.fixture
def namespace(kubernetes):
    return Namespace(kubernetes)


def test_the_pods_are_admitted_after_an_install_and_an_upgrade_to_every_feature(namespace):
    assert "PodSecurity" not in namespace.helm("install")
    assert namespace.pods() == [201, 201]
    assert "PodSecurity" not in namespace.helm("upgrade", FULL)
    assert namespace.pods() == [201, 201]
    assert namespace.names("services") == ["news-rasid", "news-rasid-console"]


def test_the_level_is_really_enforced(namespace):
    assert "PodSecurity" in namespace.helm("install", {"securityContext": {"allowPrivilegeEscalation": True}})
    assert namespace.pods() == [403, 403]


def test_turning_keda_on_keeps_the_workers_and_later_upgrades_keep_its_number(namespace):
    keda = {"replicas": 3, "keda": {"enabled": True}}
    namespace.helm("install", {"replicas": 3})
    namespace.helm("upgrade", keda)
    assert namespace.replicas() == 3
    namespace.replicas(scale_to=6)
    namespace.helm("upgrade", keda | {"settings": {"window": 256}})
    assert namespace.replicas() == 6


@pytest.mark.parametrize("release", ["2025-news", "2025", "news.example", "n" * 53, "1" * 53])
def test_any_release_name_installs(namespace, release):
    namespace.helm("install", {"console": {"password": {"secret": "console"}}}, release=release)
    assert len(namespace.names("services")) == 2
