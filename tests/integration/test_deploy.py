import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from serving import free_port, wait_until

pytestmark = pytest.mark.integration
DEPLOY = Path(__file__).parents[2] / "deploy"


def test_the_manifests_match_the_kubernetes_schemas():
    import yaml

    folder = DEPLOY / "kubernetes"
    listed = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    assert {*listed, "kustomization.yaml"} == {path.name for path in folder.iterdir()}
    command = [Path(sys.executable).with_name("kubernetes-validate"), "--strict", *listed]
    subprocess.run(command, check=True, cwd=folder)


def test_the_compose_file_matches_its_schema():
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    subprocess.run([*command, DEPLOY / "compose.yaml"], check=True)


def test_prometheus_scrapes_the_server_and_evaluates_every_rule_and_panel(server, client, tmp_path):
    config = DEPLOY / "prometheus" / "prometheus.yml"
    subprocess.run(["promtool", "check", "config", config], check=True)
    text = config.read_text().replace("twigline:8000", f"127.0.0.1:{server.port}")
    text = text.replace("10s", "1s").replace("alerts.yml", str(config.with_name("alerts.yml")))
    (tmp_path / config.name).write_text(text)
    address = f"127.0.0.1:{free_port()}"
    panels = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())["panels"]
    unanswered = {target["expr"] for panel in panels for target in panel["targets"]}

    def ask(path, **parameters):
        return httpx.get(f"http://{address}/api/v1/{path}", params=parameters).json()["data"]

    def all_answered():
        for body in [{"text": "Birds sing."}, {}]:
            client.post("/v1/parse", json=body)
        with suppress(httpx.ConnectError, json.JSONDecodeError):  # Prometheus is starting.
            for query in [*unanswered]:
                if any(each["value"][1] != "NaN" for each in ask("query", query=query)["result"]):
                    unanswered.remove(query)
        return not unanswered

    command = ["prometheus", f"--config.file={config.name}", f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=tmp_path) as prometheus:
        try:
            wait_until(all_answered, 60)
            assert {rule["health"] for rule in ask("rules")["groups"][0]["rules"]} == {"ok"}
        finally:
            prometheus.terminate()
