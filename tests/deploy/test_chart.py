import json

import kubernetes_validate
import pytest

from rasid.kafka.settings import WorkerSettings
from rasid.kafka.topics import Names
from tests.deploy import chart
from tests.deploy.chart import CHART, FULL, alerts, find, pod, render, rule_file
from tests.support.workers import ROOT

CUSTOM_KINDS = {"ServiceMonitor", "PrometheusRule", "ScaledObject", "TriggerAuthentication"}
both = pytest.mark.parametrize("values", [{}, FULL], ids=["default", "full"])


@pytest.fixture(scope="module")
def full():
    return render(FULL)


def loaded(objects, folder):
    """The rendered settings as the worker reads them."""
    path = folder / "rasid.toml"
    path.write_text(find(objects, "ConfigMap")["data"]["rasid.toml"], encoding="utf-8")
    has_password = "sasl_password_file" in chart.settings(objects)
    return WorkerSettings.load(path, sasl_username="rasid" if has_password else None)


@both
def test_lint(values):
    result = chart.helm("lint", "--strict", CHART, values=values)
    assert result.returncode == 0, result.stdout


@both
@pytest.mark.parametrize("version", ["1.27", "1.33"])
def test_manifests_fit_the_kubernetes_schemas(values, version):
    built_in = [each for each in render(values) if each["kind"] not in CUSTOM_KINDS]
    assert {each["kind"] for each in built_in} == {"ConfigMap", "Deployment", "PodDisruptionBudget", "Service"}
    for each in built_in:
        assert kubernetes_validate.validate(each, version, strict=True) == version


def test_what_needs_another_operator_is_opt_in(full):
    assert not {each["kind"] for each in render()} & CUSTOM_KINDS
    assert {each["kind"] for each in full} >= CUSTOM_KINDS


@both
@pytest.mark.parametrize(("name", "writable"), [("rasid", ["/tmp"]), ("console", ["/tmp", "/var/lib/rasid"])])
def test_the_pod_is_locked_down(values, name, writable):
    spec = pod(render(values), name)["spec"]
    assert spec["securityContext"]["runAsNonRoot"]
    assert spec["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert not spec["automountServiceAccountToken"]
    assert not spec["enableServiceLinks"]
    (container,) = spec["containers"]
    locks = {"allowPrivilegeEscalation": False, "readOnlyRootFilesystem": True, "capabilities": {"drop": ["ALL"]}}
    assert container["securityContext"] == locks
    assert [mount["mountPath"] for mount in container["volumeMounts"] if not mount.get("readOnly")] == writable


def test_selectors_find_their_own_release_only(full):
    other = render(FULL, release="sport")
    pod_selectors = [
        find(full, "Service")["spec"]["selector"],
        find(full, "Deployment")["spec"]["selector"]["matchLabels"],
        find(full, "PodDisruptionBudget")["spec"]["selector"]["matchLabels"],
        pod(full)["spec"]["topologySpreadConstraints"][0]["labelSelector"]["matchLabels"],
    ]
    for selector in pod_selectors:
        assert selector.items() <= pod(full)["metadata"]["labels"].items()
        assert not selector.items() <= pod(other)["metadata"]["labels"].items()
        assert not selector.items() <= pod(full, "console")["metadata"]["labels"].items()
    monitor, service = find(full, "ServiceMonitor"), find(full, "Service")
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    console = find(full, "Service", "console")
    assert not monitor["spec"]["selector"]["matchLabels"].items() <= console["metadata"]["labels"].items()
    assert console["spec"]["selector"].items() <= pod(full, "console")["metadata"]["labels"].items()
    assert not console["spec"]["selector"].items() <= pod(full)["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert monitor["metadata"]["labels"]["release"] == "monitoring"
    assert service["metadata"]["name"] == chart.TARGET["job"]
    names = [{(each["kind"], each["metadata"]["name"]) for each in objects} for objects in (full, other)]
    assert not names[0] & names[1]


def test_settings_reach_the_worker_unchanged(full, tmp_path):
    settings = loaded(full, tmp_path)
    assert (settings.window, settings.max_sources, settings.web_port) == (256, 1_000_000, 8080)
    assert settings.policy().rate_for("sport.example.org") == 0.00001
    assert settings.aliases == FULL["settings"]["aliases"]
    assert [(each.topic, each.format) for each in settings.inputs] == [("articles", None), ("crawl.pages", "ours")]
    assert settings.protocol == "SASL_SSL"


def test_the_default_names_are_the_workers(tmp_path):
    assert Names.of(loaded(render(), tmp_path)) == Names.of(WorkerSettings.load())


def test_every_setting_can_be_given(full):
    schema = json.loads((CHART / "values.schema.json").read_text())["properties"]["settings"]["properties"]
    by_the_chart = chart.settings(full).keys() | {"sasl_username", "oauth_ca_file"}
    assert WorkerSettings.model_fields.keys() - schema.keys() - by_the_chart == {"sasl_password", "tls_key_password"}
    assert schema.keys() <= WorkerSettings.model_fields.keys()


def test_new_settings_restart_the_pods():
    before, after = (pod(render({"settings": {"window": window}}))["metadata"]["annotations"] for window in (64, 65))
    assert before != after


def test_the_version_is_the_packages():
    version = pod(render())["spec"]["containers"][0]["image"].removeprefix("rasid:")
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()


def test_a_digest_takes_the_place_of_the_tag():
    digest = "sha256:" + "0" * 64
    assert pod(render({"image": {"digest": digest}}))["spec"]["containers"][0]["image"] == f"rasid@{digest}"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"settings": {"sasl_password": "in the clear"}}, "sasl_password"),
        ({"settings": {"false_alarm_rat": 0.01}}, "false_alarm_rat"),
        ({"settings": {"false_alarm_rate": 5}}, "false_alarm_rate"),
        ({"settings": {"web_host": "127.0.0.1"}}, "web_host"),
        ({"settings": {"inputs": []}}, "inputs"),
        ({"replicaCount": 3}, "replicaCount"),
        ({"model": {"file": "news.model"}}, "set both model.volume and model.file"),
        ({"sasl": {"username": "rasid"}}, "sasl.username needs sasl.secret"),
        ({"console": {"userHeader": "X-User"}}, "set both console.userHeader and console.trustedProxies"),
        ({"console": {"url": "rasid.example.com"}}, "url"),
        ({"keda": {"enabled": True}, "settings": {"sasl_mechanism": "AWS_MSK_IAM"}}, "needs settings.aws_region"),
        ({"keda": {"enabled": True, "minReplicas": 0}}, "minReplicas"),
        ({"keda": {"enabled": True, "minReplicas": 9}}, "exceeds keda.maxReplicas"),
        ({"prometheusRule": {"enabled": True, "alerts": {"RasidLog": {"for": "1m"}}}}, "there is no alert RasidLog"),
        ({"prometheusRule": {"enabled": True, "alerts": {"RasidDown": {"threshold": 1}}}}, "has no threshold"),
    ],
)
def test_bad_values_are_refused_by_name(values, cause):
    result = chart.template(values)
    assert result.returncode == 1
    assert cause in result.stderr


def test_helm_changes_only_the_selector_of_the_rules():
    selector = json.dumps('namespace="crawl", job="news-rasid"')[1:-1]
    expected = json.dumps(chart.plain_rule_file()).replace(r"job=\"rasid\"", selector)
    assert rule_file() == json.loads(expected)


def test_alerts_can_be_tuned(full):
    rules = alerts(find(full, "PrometheusRule")["spec"])
    assert alerts(chart.plain_rule_file()).keys() - rules.keys() == {"RasidSourcesWithoutSeries"}
    lag = rules["RasidLag"]
    assert lag["expr"].endswith("> 3600 # threshold\n")
    assert (lag["for"], lag["labels"]) == ("30m", {"severity": "critical", "team": "crawling"})
    assert lag["annotations"]["runbook_url"] == "https://wiki.example.com/rasid/runbook#rasidlag"
    assert 'job="scraped-elsewhere"' in alerts(rule_file(job="scraped-elsewhere"))["RasidDown"]["expr"]


def test_alerts_link_to_the_console_if_there_is_one(full):
    link = alerts(find(full, "PrometheusRule")["spec"])["RasidSourceSilent"]["annotations"]["console_url"]
    assert link.startswith("https://rasid.example.com/news/source?name=")
    without = render({"console": {"enabled": False}, "prometheusRule": {"enabled": True}})
    assert "console" not in {each["metadata"]["name"].rpartition("-")[2] for each in without}
    assert "console_url" not in json.dumps(without)


@pytest.mark.parametrize(
    ("console", "host"),
    [
        ({}, "127.0.0.1"),
        ({"url": "https://rasid.example.com"}, "127.0.0.1"),
        ({"password": {"secret": "console"}}, "0.0.0.0"),
        ({"userHeader": "X-User", "trustedProxies": ["10.0.0.0/24"]}, "0.0.0.0"),
    ],
)
def test_the_console_leaves_loopback_only_if_it_knows_its_users(console, host):
    objects = render({"console": console})
    (container,) = pod(objects, "console")["spec"]["containers"]
    assert {"name": "RASID_CONSOLE_LISTEN", "value": f"{host}:6067"} in container["env"]
    assert sum(each["kind"] == "Service" for each in objects) == (1 if host == "127.0.0.1" else 2)


def test_the_sidecar_gets_the_dashboards_with_links_to_the_console(full):
    found = find(full, "ConfigMap", "dashboards")
    assert (found["metadata"]["namespace"], found["metadata"]["labels"]["grafana_dashboard"]) == ("monitoring", "1")
    files = {
        path.name: json.loads(path.read_text().replace("http://localhost:6067", "https://rasid.example.com/news"))
        for path in (CHART / "files/dashboards").iterdir()
    }
    assert {name: json.loads(text) for name, text in found["data"].items()} == files


def test_keda_follows_every_topic_that_the_group_reads(full, tmp_path):
    settings = loaded(full, tmp_path)
    names, triggers = Names.of(settings), find(full, "ScaledObject")["spec"]["triggers"]
    assert [trigger["metadata"]["topic"] for trigger in triggers] == [*names.inputs, names.measurements]
    for trigger in triggers:
        assert all(isinstance(value, str) for value in trigger["metadata"].values())
        assert trigger["metadata"]["bootstrapServers"] == settings.brokers
        assert trigger["metadata"]["consumerGroup"] == settings.group
    secrets = find(full, "TriggerAuthentication")["spec"]["secretTargetRef"]
    assert {each["parameter"] for each in secrets} == {"password", "ca", "cert", "key", "keyPassword"}
    assert "replicas" not in find(full, "Deployment")["spec"]


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"settings": {"security_protocol": "SSL"}},
        {"tls": {"ca": {"secret": "ca"}}},
        {"sasl": {"secret": "user", "username": "rasid"}},
        {"sasl": {"secret": "user"}, "settings": {"security_protocol": "SASL_PLAINTEXT"}},
    ],
)
def test_keda_connects_as_the_worker_does(values, tmp_path):
    objects = render(values | {"keda": {"enabled": True}})
    settings, trigger = loaded(objects, tmp_path), find(objects, "ScaledObject")["spec"]["triggers"][0]["metadata"]
    assert trigger["tls"] == ("enable" if settings.uses_tls else "disable")
    assert trigger.get("sasl") == ("scram_sha512" if settings.uses_sasl else None)


def test_oauth_reaches_the_worker_and_keda(tmp_path):
    oauth = {"oauth_token_url": "https://login.example/t", "oauth_scope": "a b", "oauth_extensions": {"pool": "p-1"}}
    values = {"settings": {"sasl_mechanism": "OAUTHBEARER", **oauth}, "sasl": {"secret": "client"}}
    objects = render(values | {"tls": {"oauthCa": {"secret": "login-ca"}}, "keda": {"enabled": True}})
    settings = loaded(objects, tmp_path)
    assert settings.model_dump(include=oauth.keys()) == oauth
    assert str(settings.oauth_ca_file) == "/etc/rasid/secrets/oauth_ca_file"
    assert find(objects, "ScaledObject")["spec"]["triggers"][0]["metadata"]["sasl"] == "oauthbearer"
    authentication, data = find(objects, "TriggerAuthentication")["spec"], find(objects, "ConfigMap")["data"]
    assert [each["parameter"] for each in authentication["secretTargetRef"]] == ["password"]
    given = {each["parameter"]: data[each["key"]] for each in authentication["configMapTargetRef"]}
    assert given == {"oauthTokenEndpointUri": "https://login.example/t", "scopes": "a,b", "oauthExtensions": "pool=p-1"}


def test_msk_needs_no_secret(tmp_path):
    objects = render(
        {"settings": {"sasl_mechanism": "AWS_MSK_IAM", "aws_region": "me-south-1"}, "keda": {"enabled": True}}
    )
    assert loaded(objects, tmp_path).protocol == "SASL_SSL"
    trigger = find(objects, "ScaledObject")["spec"]["triggers"][0]["metadata"]
    assert (trigger["tls"], trigger["saslTokenProvider"], trigger["awsRegion"]) == (
        "enable",
        "aws_msk_iam",
        "me-south-1",
    )
    assert find(objects, "TriggerAuthentication")["spec"]["podIdentity"]["provider"] == "aws"


def test_keda_gets_addresses_that_resolve_in_its_own_namespace():
    values = {"settings": {"brokers": "kafka, a.example.com:9093,10.0.0.1", "inputs": ["pages:nutch"]}}
    trigger = find(render(values | {"keda": {"enabled": True}}), "ScaledObject")["spec"]["triggers"][0]["metadata"]
    assert trigger["bootstrapServers"] == "kafka.crawl:9092,a.example.com:9093,10.0.0.1:9092"
    assert trigger["topic"] == "pages"
