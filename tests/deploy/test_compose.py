from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from rasid.kafka.settings import WorkerSettings
from tests.deploy.chart import CHART
from tests.deploy.compose import mounted, prometheus_config, services


def test_compose_accepts_the_stack_and_finds_its_files():
    assert services().keys() == {"kafka", "worker", "sample", "console", "prometheus", "grafana"}
    for service in services().values():
        for volume in service.get("volumes", ()):
            assert volume["type"] == "volume" or (Path(volume["source"]).exists() and volume["read_only"])
        if build := service.get("build"):
            assert Path(build["context"], build["dockerfile"]).is_file()


def test_every_port_is_on_loopback():
    ports = [port for service in services().values() for port in service.get("ports", ())]
    assert {(port["host_ip"], port["published"]) for port in ports} == {
        ("127.0.0.1", number) for number in ("9092", "9090", "3000", "6067")
    }


@pytest.mark.parametrize("name", ["worker", "console"])
def test_rasid_is_locked_down(name):
    service = services()[name]
    assert (service["read_only"], service["tmpfs"], service["cap_drop"]) == (True, ["/tmp"], ["ALL"])


def test_prometheus_scrapes_the_workers_and_has_the_charts_rules(promtool, tmp_path):
    config = prometheus_config()
    ((discovery,),) = (job["dns_sd_configs"] for job in config["scrape_configs"] if job["job_name"] == "rasid")
    assert (discovery["names"], discovery["port"]) == (["worker"], WorkerSettings.load().web_port)
    assert mounted("prometheus", f"/etc/prometheus/{config['rule_files'][0]}") == CHART / "files/alerts.yaml"
    for name in ("prometheus.yml", *config["rule_files"]):
        (tmp_path / name).write_bytes(mounted("prometheus", f"/etc/prometheus/{name}").read_bytes())
    assert "rules found" in promtool("check", "config", tmp_path / "prometheus.yml")


def test_grafana_has_prometheus_and_the_charts_dashboards():
    def provisioned(kind):
        return yaml.safe_load(mounted("grafana", f"/etc/grafana/provisioning/{kind}/rasid.yaml").read_text())

    (source,) = provisioned("datasources")["datasources"]
    url = urlsplit(source["url"])
    assert services()[url.hostname]["ports"][0]["target"] == url.port
    assert source["jsonData"]["timeInterval"] == prometheus_config()["global"]["scrape_interval"]
    (provider,) = provisioned("dashboards")["providers"]
    assert mounted("grafana", provider["options"]["path"]) == CHART / "files/dashboards"
    home = services()["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert mounted("grafana", home).is_file()
