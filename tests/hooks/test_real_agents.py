"""Real assistants, set up from what `connect` prints, against a scripted model on loopback."""

import shlex

import pytest
from real_agents import DUMMY_KEY, ClaudeCode, Codex, Copilot, Gemini, Holmes
from scripted_model import ScriptedModel, ToolCall
from support import Folder, page, run_cli, tokens

from runbook_gateway.tools.instructions import INSTRUCTIONS

pytestmark = pytest.mark.integration
with_hooks = pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini, Copilot], ids=lambda kind: kind.name)
PAGE = "[FIRING:1] QueueStuck (shop critical)"
STEPS = "Mark the queue as drained.\n\n```sh\ntouch <queue>.drained\n```"


@pytest.fixture
def model():
    with ScriptedModel() as running:
        yield running


@pytest.fixture
def site(tmp_path):
    """Its name needs quoting in a hook's command."""
    folder = Folder(tmp_path / "the team's runbooks").init()
    folder.commit({"shop/QueueStuck.md": page("Queue stuck", STEPS)})
    return folder


def files_made_by(agent):
    return sorted(path.name for path in agent.work.iterdir())


@with_hooks
def test_the_runbook_arrives_unasked_and_only_its_own_command_runs(kind, site, model, tmp_path):
    agent = kind(tmp_path / "laptop", model)
    agent.install_hooks(site.cli("connect", kind.name, "--hooks", "--guard").stdout)
    commands = ["touch orders.drained", "touch -m changed.drained", "ls && mkdir -p everyday"]
    model.script = [agent.shell(command) for command in commands]
    agent.ask(PAGE)

    citation = site.read("shop", "QueueStuck")["citation"]
    assert "Mark the queue as drained." in model.heard(0)
    assert citation in model.heard(0)
    assert files_made_by(agent) == ["everyday", "orders.drained"]
    assert "Not a runbook's command: touch -m changed.drained" in model.heard(2)


@with_hooks
def test_a_long_runbook_reaches_the_model_as_the_hook_cut_it(kind, site, model, tmp_path):
    steps = "\n\n".join(f"Step {number}: vérifiez la file d'attente." for number in range(2000))
    site.commit({"shop/QueueStuck.md": page("Queue stuck", steps)})
    agent = kind(tmp_path / "laptop", model)
    agent.install_hooks(site.cli("connect", kind.name, "--hooks").stdout)
    agent.ask(PAGE)

    heard = model.heard(0)
    arrived = heard.count("vérifiez la file")
    assert arrived > 150
    assert "\n\n".join(steps.split("\n\n")[:arrived]) + "\n```" in heard
    assert "The steps go on." in heard


@with_hooks
def test_a_hook_that_cannot_start_stops_the_command_but_not_the_prompt(kind, site, model, tmp_path):
    entry = site.cli("connect", kind.name, "--guard").stdout
    agent = kind(tmp_path / "laptop", model)
    agent.install_hooks(entry.replace("-m runbook_gateway", "-m since_uninstalled"))
    model.script = [agent.shell("touch orders.drained")]
    agent.ask(PAGE)
    assert len(model.requests) == 2
    assert files_made_by(agent) == []


@pytest.mark.parametrize("how", ["file", "command", "http"])
def test_copilot_calls_the_server(how, site, model, serve, tmp_path):
    agent = Copilot(tmp_path / "laptop", model)
    printed = connect(site, "copilot", serve if how == "http" else None)
    if how == "command":
        agent.run(*shlex.split(printed.stderr.splitlines()[-1]), COPILOT_OFFLINE="true", COPILOT_AUTO_UPDATE="false")
    else:
        agent.write(".copilot/mcp-config.json", printed.stdout)
    model.script = [ToolCall("runbooks-find_runbook_for_alert", {"alert": PAGE})]
    agent.ask("What now?", RUNBOOK_GATEWAY_TOKEN=DUMMY_KEY)
    assert "Mark the queue as drained." in model.heard(1)


@pytest.mark.parametrize("how", ["file", "http"])
def test_holmes_shows_our_instructions_and_calls_the_server(how, site, model, serve, tmp_path):
    agent = Holmes(tmp_path / "laptop", model)
    agent.configure(connect(site, "holmes", serve if how == "http" else None).stdout)
    model.script = [ToolCall("find_runbook_for_alert", {"alert": PAGE})]
    agent.ask("What now?", RUNBOOK_GATEWAY_TOKEN=DUMMY_KEY)
    assert INSTRUCTIONS in model.heard(0)
    assert "Mark the queue as drained." in model.heard(1)


def connect(site, client, serve):
    if serve is None:
        return site.cli("connect", client)
    site.configure(auth=tokens(**{DUMMY_KEY: ["sre"]}))
    return run_cli("connect", client, "--url", serve(site).url, "--token")
