"""A rule fires in a real Prometheus, and all that a real Alertmanager sends about it leads to the runbook."""

import email.policy
import json
import threading
from datetime import UTC, datetime
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import StreamRequestHandler, TCPServer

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


class Mailbox(StreamRequestHandler):
    """Speaks just enough SMTP to take one mail."""

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.startswith(b"QUIT"):
                self.wfile.write(b"221 bye\r\n")
                return
            if line.startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                lines = iter(self.rfile.readline, b".\r\n")
                self.server.caught["mail"] = b"".join(each.removeprefix(b".") for each in lines).decode()
            self.wfile.write(b"250 ok\r\n")


def catching(server):
    with server:
        server.caught = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def receiver():
    yield from catching(HTTPServer(("127.0.0.1", 0), Receiver))


@pytest.fixture
def mailbox():
    yield from catching(TCPServer(("127.0.0.1", 0), Mailbox))


def start_alertmanager(spawn, folder, receiver_url, group_by, **more_receivers):
    receiver = {
        "name": "all",
        "webhook_configs": [{"url": f"{receiver_url}/webhook"}],
        "slack_configs": [{"api_url": f"{receiver_url}/slack", "channel": "#ops"}],
        "pagerduty_configs": [{"url": f"{receiver_url}/pagerduty", "routing_key": "none"}],
        "opsgenie_configs": [{"api_url": f"{receiver_url}/opsgenie/", "api_key": "none"}],
        **more_receivers,
    }
    route = {"receiver": "all", "group_by": group_by, "group_wait": "1s", "group_interval": "1s"}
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


def as_shown(mail_source):
    """The text that someone would copy out of their mail program."""
    mail = email.message_from_string(mail_source, policy=email.policy.default)
    pieces = []
    parser = HTMLParser()
    parser.handle_data = pieces.append
    parser.feed(mail.get_body(["html"]).get_content().partition("<body")[2].partition(">")[2])
    return "\n".join([mail["subject"], *filter(None, map(str.strip, pieces))])


def test_a_mixed_group_with_a_name_that_has_spaces(repo, spawn, serve, receiver, mailbox, tmp_path):
    mail = {
        "to": "oncall@example.com",
        "from": "alerts@example.com",
        "smarthost": f"127.0.0.1:{mailbox.server_address[1]}",
        "require_tls": False,
        "send_resolved": True,
    }
    receiver_url = f"http://127.0.0.1:{receiver.server_port}"
    alertmanager = start_alertmanager(spawn, tmp_path, receiver_url, ["job"], email_configs=[mail])
    titles = {"high-cpu.md": "CPU", "high-cpu-usage-on-workers.md": "Workers", "node-exporter.md": "Exporter"}
    repo.commit({path: page(title) for path, title in (titles | {"disks.md": "Disks"}).items()})
    server = serve(repo)
    group = [
        {"labels": {"alertname": "High CPU usage on workers", "job": "node_exporter"}},
        {"labels": {"alertname": "High CPU throttling", "job": "node_exporter"}},
        {
            "labels": {"alertname": "VolumeAlmostFull", "job": "node_exporter"},
            "annotations": {"runbook_url": "https://docs.example.com/runbooks/disks/"},
        },
    ]

    def answers_after(alerts, sign):
        httpx2.post(f"http://{alertmanager}/api/v2/alerts", json=alerts).raise_for_status()
        until(lambda: sign in mailbox.caught.get("mail", "") and sign in receiver.caught.get("pagerduty", ""), 60)
        texts = {"mail": mailbox.caught["mail"], "shown": as_shown(mailbox.caught["mail"])}
        texts["pagerduty"] = receiver.caught["pagerduty"]
        answers = [server.call("find_runbook_for_alert", alert=text) for text in texts.values()]
        for answer in answers:
            assert sorted((match["alert"], match["title"], match["certain"]) for match in answer["matches"]) == [
                ("High CPU usage on workers", "Workers", True),
                ("VolumeAlmostFull", "Disks", True),
            ]
            assert answer["unmatched"] == ["High CPU throttling"]
        return answers

    for answer in answers_after(group, "[FIRING:3]"):
        assert answer["reading"] is None
        assert "resolved" not in json.dumps(answer["warnings"])

    # Slack's default message is only the title, which for a mixed group is the job's name.
    slack = server.call("find_runbook_for_alert", alert=until(lambda: receiver.caught.get("slack")))
    assert [(match["alert"], match["certain"]) for match in slack["matches"]] == [("node_exporter", False)]
    assert slack["warnings"][0].startswith("Not certain")

    for answer in answers_after([group[2] | {"endsAt": datetime.now(UTC).isoformat()}], "[FIRING:2]"):
        assert answer["reading"]["title"] == "Workers"
        assert "Already resolved: 'VolumeAlmostFull'." in answer["warnings"]
