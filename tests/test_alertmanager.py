"""A rule fires in a real Prometheus, and all that a real Alertmanager sends about it leads to the runbook."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest
import yaml
from support import free_port, page, rules, until

pytestmark = pytest.mark.integration
RULE = {
    "alert": "VolumeAlmostFull",
    "expr": "vector(1) > 0",
    "labels": {"service": "postgres", "severity": "critical"},
    "annotations": {"runbook_url": "https://docs.example.com/runbooks/disks/#grow"},
}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.caught[self.path.split("/")[1]] = self.rfile.read(int(self.headers["content-length"])).decode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"ok")


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.caught = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def start_alertmanager(spawn, folder, receiver_url, group_by):
    receiver = {
        "name": "all",
        "webhook_configs": [{"url": f"{receiver_url}/webhook"}],
        "slack_configs": [{"api_url": f"{receiver_url}/slack", "channel": "#ops"}],
        "pagerduty_configs": [{"url": f"{receiver_url}/pagerduty", "routing_key": "none"}],
        "opsgenie_configs": [{"api_url": f"{receiver_url}/opsgenie/", "api_key": "none"}],
    }
    route = {"receiver": "all", "group_by": group_by, "group_wait": "0s"}
    (folder / "alertmanager.yaml").write_text(yaml.safe_dump({"route": route, "receivers": [receiver]}))
    port = free_port()
    spawn(
        port,
        "prometheus-alertmanager",
        f"--config.file={folder}/alertmanager.yaml",
        f"--storage.path={folder}/alertmanager",
        f"--web.listen-address=127.0.0.1:{port}",
        # Empty turns clustering off.
        "--cluster.listen-address=",
    )
    return f"127.0.0.1:{port}"


def start_prometheus(spawn, folder, alertmanager):
    settings = {
        "global": {"evaluation_interval": "1s"},
        "rule_files": ["rules.yaml"],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager]}]}]},
    }
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(settings))
    (folder / "rules.yaml").write_text(rules(RULE))
    port = free_port()
    spawn(
        port,
        "prometheus",
        f"--config.file={folder}/prometheus.yaml",
        f"--storage.tsdb.path={folder}/prometheus",
        f"--web.listen-address=127.0.0.1:{port}",
        # An alert that fires before Alertmanager is discovered would wait a minute to be sent again.
        "--rules.alert.resend-delay=1s",
    )
    return f"127.0.0.1:{port}"


@pytest.mark.parametrize("group_by", [["alertname"], ["service"]])
def test_each_payload_leads_to_the_runbook(repo, spawn, serve, receiver, tmp_path, group_by):
    alertmanager = start_alertmanager(spawn, tmp_path, f"http://127.0.0.1:{receiver.server_port}", group_by)
    prometheus = start_prometheus(spawn, tmp_path, alertmanager)
    until(lambda: receiver.caught.keys() == {"webhook", "slack", "pagerduty", "opsgenie"}, 60)
    payloads = receiver.caught | {
        "Alertmanager's API": httpx2.get(f"http://{alertmanager}/api/v2/alerts").text,
        "Prometheus's API": httpx2.get(f"http://{prometheus}/api/v1/alerts").text,
        "the name": "VolumeAlmostFull",
    }
    saved_rules = httpx2.get(f"http://{prometheus}/api/v1/rules").text
    repo.commit({"disks.md": page("Disks", "## Grow\n\nAdd space."), "postgres.md": page("Postgres")})

    def sections_found():
        server = serve(repo)
        answers = {name: server.call("find_runbook_for_alert", alert=text) for name, text in payloads.items()}
        return {name: answer["reading"]["text"] for name, answer in answers.items() if "reading" in answer}

    # Slack's default message is only the title, so like the name it needs the rule to say where it leads.
    assert sections_found() == dict.fromkeys(payloads.keys() - {"slack", "the name"}, "## Grow\n\nAdd space.\n")
    repo.write({"../saved.json": saved_rules}).configure(alert_rules=["saved.json"])
    assert sections_found() == dict.fromkeys(payloads, "## Grow\n\nAdd space.\n")
