"""The shell hook."""

import json
import subprocess
import sys

import pytest
from hook_events import CLIENTS, hook, shell_event
from support import FORGE_TOKEN, Folder, page

STEPS = """
## Look

```sh
catalogctl status
kubectl -n shop exec <pod> -- catalogctl warm --all
```

## Fix

```sh
kubectl -n shop rollout restart deployment/<name>
catalogctl purge DATASET_NAME -n shop --batch 50
cd /srv/catalog && ./reindex.sh --full
kubectl -n shop get pods -o name | grep worker | xargs kubectl -n shop delete
sudo systemctl restart catalog
psql catalog
git push origin main
make deploy
bash ./rotate.sh
journalctl -u catalog | sed 's/ +/ /'
echo 1 > /proc/sys/vm/drop_caches
touch maintenance.flag
```

```
sum by (node) (up)
```

```text
go and tell the owner of the service
```

Some people run `catalogctl compact --now`, or `tidyup --all`. The node may be slow; then go and tell its owner.
"""
RESTART = "kubectl -n shop rollout restart deployment/web"
PURGE = "catalogctl purge DATASET_NAME -n shop --batch 50"


@pytest.fixture
def site(repo):
    repo.commit({"catalog.md": page("Catalog", STEPS)})
    return repo


def guard(folder, command):
    """Gives "silent", "note" or "ask", and the message."""
    answer = hook(folder, "claude-code", shell_event("claude-code", command))
    if answer is None:
        return "silent", ""
    output = answer["hookSpecificOutput"]
    if "permissionDecision" in output:
        return output["permissionDecision"], output["permissionDecisionReason"]
    return "note", answer["systemMessage"]


def citation(folder, section="fix"):
    return folder.read("catalog", section=section)["citation"]


@pytest.mark.parametrize(
    "command",
    [
        "",
        "# kubectl delete ns shop",
        "kubectl -n shop get pods | grep -c delete",
        "cd /srv && ls -l $(git rev-parse --show-toplevel) 2>/dev/null",
        "for pod in a b; do kubectl logs $pod; done",
        "kubectl get pods -o name | xargs -n 1 kubectl describe",
        "bash -lc 'catalogctl status'",
        "kubectl -n shop exec web -- cat /etc/hosts",
        "docker exec -u root -it web ls /",
        "ssh -p 22 db1 'df -h | tail -1'",
        "find . -name '*.md' -exec grep -l kubectl {} +",
        # Edits in the working folder, with tools that the runbook uses in other ways.
        "cat > notes.md <<'EOF'\nkubectl delete ns shop\nEOF",
        "sed -i s/a/b/ app.py && echo done > /tmp/notes",
        # Everyday commands, of programs that the runbook uses.
        "git add -A && git commit -m 'Remove the old delete step'",
        "git -C app commit -m x",
        "make test",
        # Programs that no code block uses.
        "terraform apply",
        "node build.js && go generate",
        "tidyup --all",
        "bash build.sh",
    ],
)
def test_what_only_reads_or_is_none_of_the_runbooks_business_passes_in_silence(site, command):
    assert guard(site, command) == ("silent", "")


@pytest.mark.parametrize(
    "command",
    [
        RESTART,
        f"{RESTART} 2>&1 | tail -5",
        f"cd /tmp && {RESTART} && kubectl get pods",
        f"kubectl get pods\n{RESTART}",
        f"bash -c '{RESTART}'",
        f"ssh bastion {RESTART}",
        "kubectl -n shop \\\n  rollout restart deployment/web",
    ],
)
def test_a_runbooks_command_is_named_with_its_values_wherever_it_stands(site, command):
    decision, message = guard(site, command)
    assert decision == "note"
    assert citation(site) in message and "<name> = web" in message


def test_a_compound_step_counts_only_whole(site):
    assert guard(site, "cd /srv/catalog && ./reindex.sh --full")[0] == "note"
    assert guard(site, "ls; cd /srv/catalog && ./reindex.sh --full && echo done")[0] == "note"
    assert guard(site, f"{RESTART}\ncd /srv/catalog && ./reindex.sh --full\n")[0] == "note"
    assert guard(site, "./reindex.sh --full")[0] == "ask"
    decision, message = guard(site, "cd /srv/billing && ./reindex.sh --full")
    assert decision == "ask" and "nearest: cd /srv/catalog && ./reindex.sh --full" in message


@pytest.mark.parametrize(
    "command",
    [
        "kubectl -n shop scale deployment/web --replicas=9",
        f"{RESTART}; kubectl cordon node-1",
        "ls || kubectl cordon node-1",
        "ls & kubectl cordon node-1",
        "echo $(kubectl cordon node-1)",
        'echo "`kubectl cordon node-1`"',
        "cat <<EOF\n$(kubectl cordon node-1)\nEOF",
        "diff <(kubectl cordon node-1) /dev/null",
        "(cd /; kubectl cordon node-1)",
        "if true; then kubectl cordon node-1; fi",
        "case a in a) kubectl cordon node-1;; esac",
        "f() { kubectl cordon node-1; }; f",
        "X=$(kubectl cordon node-1)",
        "echo node-1 | xargs kubectl cordon",
        "KUBECONFIG=prod sudo -u root timeout 5 /usr/bin/kubectl cordon node-1",
        "'kubectl' cordon node-1",
        "sh -c 'ls; kubectl cordon node-1'",
        "bash <<EOF\nkubectl cordon node-1\nEOF",
        "eval kubectl cordon node-1",
        "ssh db1 systemctl restart postgres",
        "find . -name x -exec kubectl apply -f {} \\;",
        "find . -exec kubectl apply -f {} + > log",
        "find . -exec ls {} + -delete",
        "kubectl -n shop exec web -- sh -c 'echo 1 > /etc/flag'",
        "kubectl -n shop exec web -- migrate",
        'git commit -m "$(kubectl cordon node-1)"',
        "make test && make deploy ENV=prod",
        "catalogctl status > catalog.conf",
        "git stash drop",
        "git reset --hard",
        "git checkout --force main",
        "sed -i s/a/b/ /etc/hosts",
        "sudo sed -i s/a/b/ hosts",
        "echo 3 > /tmp/../proc/sys/vm/drop_caches",
        "touch other.flag",
        "./rotate.sh --all",
        # Each has a runbook's command in it, and gives that more to do.
        "echo extra | xargs sudo systemctl restart catalog",
        "echo 'UPDATE t SET a = 1' | psql catalog",
        "psql catalog < change.sql",
        "psql catalog<<EOF\nUPDATE t SET a = 1\nEOF",
        # No runbook uses these programs.
        "rm -rf /srv/data",
        "helm uninstall shop",
        "cat steps.txt | sh",
        "echo 'DROP TABLE t' | mysql",
    ],
)
def test_any_other_part_is_asked_about(site, command):
    assert guard(site, command)[0] == "ask"


def test_a_question_gives_the_nearest_command_its_citation_and_the_differences(site):
    decision, message = guard(site, "catalogctl purge roads-2024 -n shop --batch 50 --force")
    assert decision == "ask"
    headline, nearest, differences, source, destructive = message.splitlines()
    assert headline == "Not a runbook's command: catalogctl purge roads-2024 -n shop --batch 50 --force"
    assert nearest == f"  nearest: {PURGE}"
    assert "--force" in differences and "roads-2024" in differences
    assert source == f"  from: {citation(site)}"
    assert destructive == "  It is destructive."


def test_other_values_are_asked_about_too(site):
    decision, message = guard(site, RESTART.replace("shop", "prod"))
    assert decision == "ask" and message.startswith("A runbook's command, with other values")


def test_a_changed_pipeline_is_shown_beside_the_runbooks(site):
    _, message = guard(site, "kubectl -n shop get pods -o name | xargs kubectl -n shop delete")
    assert "nearest: kubectl -n shop get pods -o name | grep worker | xargs" in message


def test_inline_code_is_only_a_mention(site):
    decision, message = guard(site, "catalogctl compact --now")
    assert decision == "ask" and "only mentioned" in message and citation(site) in message


def test_the_worst_parts_come_first_and_the_rest_are_counted(site):
    _, message = guard(site, f"{RESTART}; kubectl cordon a; kubectl cordon b; kubectl cordon c; rm -r /srv")
    assert message.startswith("In no runbook: rm -r /srv")
    assert message.endswith("Not shown: 2 more parts of this command.")


def decision_in(answer):
    output = answer.get("hookSpecificOutput", answer)
    decision = output.get("permissionDecision") or answer.get("decision")
    return decision, output.get("permissionDecisionReason") or answer.get("reason") or output["additionalContext"]


@pytest.mark.parametrize("client", CLIENTS)
def test_each_client_asks_where_it_can_and_is_never_told_to_allow(site, client):
    can_ask = client in ("claude-code", "copilot")

    def answer_to(command):
        return decision_in(hook(site, client, shell_event(client, command)))

    assert hook(site, client, shell_event(client, "ls")) is None
    decision, message = answer_to(RESTART)
    assert decision is None and citation(site) in message
    decision, message = answer_to(PURGE)
    assert decision == ("ask" if can_ask else None) and citation(site) in message
    decision, message = answer_to(PURGE + " --force")
    assert decision == ("ask" if can_ask else "deny") and citation(site) in message
    assert ("guard.ignore" in message) is not can_ask


def test_copilots_arguments_may_be_a_string_of_json(site):
    event = {"toolName": "bash", "toolArgs": json.dumps({"command": RESTART})}
    assert citation(site) in hook(site, "copilot", event)["additionalContext"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_command_that_is_missing_or_too_long_is_not_let_through(site, client):
    for command in (None, ["ls"], "echo " + "a" * 200_000, "eval " * 5000 + "ls"):
        decision, message = decision_in(hook(site, client, shell_event(client, command)))
        assert decision in ("ask", "deny") and "could not be checked" in message


def test_ignore_replaces_the_default_and_also_ignore_adds_to_it(site):
    def passing():
        commands = ["make test", "catalogctl purge x", "catalogctl purge-all x", "rm -rf build", "rm -rf builds"]
        return [command for command in commands if guard(site, command)[0] == "silent"]

    site.configure(guard={"ignore": ["sudo catalogctl purge"]})
    assert passing() == ["catalogctl purge x"]
    site.configure(guard={"also_ignore": "rm -rf build"})
    assert passing() == ["make test", "rm -rf build"]
    assert guard(site, "rm -rf build; rm -rf src")[0] == "ask"


@pytest.mark.parametrize("settings", [{"sources": [{"path": "nowhere"}]}, {"sorces": []}])
def test_without_the_runbooks_only_reading_and_everyday_commands_pass(site, settings):
    site.configure(**settings)
    assert guard(site, "kubectl get pods && git commit")[0] == "silent"
    decision, message = guard(site, "terraform apply")
    assert decision == "ask" and ("nowhere" in message or "sorces" in message)


def test_a_remote_source_is_never_fetched(site, tmp_path):
    laptop = Folder(tmp_path / "laptop")
    laptop.configure(sources=[{"git": site.root.as_uri(), "path": "runbooks"}])
    decision, message = guard(laptop, RESTART)
    assert decision == "ask" and "could not be read" in message and "In no runbook" not in message
    assert not (tmp_path / "cache").exists()
    laptop.cli("sync")
    assert guard(laptop, RESTART)[0] == "note"


def test_a_retired_runbook_vouches_for_nothing_but_its_program_is_still_guarded(repo):
    repo.commit({"a.md": page("A"), "old.md": page("Old", "```sh\nqueuectl rewind\n```", status="retired")})
    assert guard(repo, "queuectl rewind") == ("ask", "In no runbook: queuectl rewind")


def test_a_command_in_an_included_script_counts(repo):
    repo.commit({"a.md": page("A", '```sh\n--8<-- "runbooks/fix.sh"\n```'), "fix.sh": "queuectl rewind <queue>\n"})
    assert guard(repo, "queuectl rewind orders")[0] == "note"


def test_a_command_that_nobody_has_reviewed_says_so(site):
    assert "Warning" not in guard(site, RESTART)[1]
    site.git("switch", "-c", "draft")
    site.commit({"other.md": page("Other")})
    assert "Warning" not in guard(site, RESTART)[1]
    site.write({"catalog.md": page("Catalog", STEPS + "\n```sh\nkubectl cordon <node>\n```")})
    assert "uncommitted edit" in guard(site, "kubectl cordon node-1")[1]
    site.commit()
    assert "not merged" in guard(site, "kubectl cordon node-1")[1]


def test_the_right_page_is_found_among_many_with_closer_words(repo):
    closer = "```sh\nkubectl -n shop delete pod web-1 --wait={}\n```"
    pages = {f"s/other-{number}.md": page("Other", closer.format(number)) for number in range(60)}
    repo.commit(
        pages | {"s/z.md": page("Z", "```console\nops@jump:~$ kubectl -n <ns> \\\n  delete pod $POD # slow\n```")}
    )
    assert guard(repo, "kubectl -n shop delete pod web-1")[1].startswith("A runbook's command: ")


def test_many_pages_with_a_line_of_the_same_words_do_not_hide_the_right_one(repo):
    pages = {
        f"s/other-{number}.md": page("Other", f"```sh\noc debug node/<name-{number}>\n```") for number in range(30)
    }
    repo.commit(pages | {"s/z.md": page("Z", "```sh\noc debug node <name>\n```")})
    assert guard(repo, "oc debug node web-1")[0] == "note"
    repo.commit({"s/z.md": page("Z", "```sh\noc debug node/$NODE\n```")})
    assert guard(repo, "oc debug node/$NODE")[0] == "note"


def test_a_message_holds_no_credential_or_terminal_control(site):
    _, message = guard(site, f"kubectl apply --token {FORGE_TOKEN} -f '\x1b[2J'")
    assert FORGE_TOKEN not in message and "\x1b" not in message


def run_hook_process(folder, command, before):
    script = f"{before}\nfrom runbook_gateway.cli import main\nmain()"
    arguments = [sys.executable, "-c", script, "hook", "gemini", "--config", folder.config]
    event = json.dumps(shell_event("gemini", command))
    return subprocess.run(arguments, input=event, capture_output=True, text=True, check=True, timeout=60)


def test_a_command_that_only_reads_needs_no_library_that_is_slow_to_import(site):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    imported = set(run_hook_process(site, "cd app && kubectl get pods | head", listing).stdout.split())
    assert "runbook_gateway.hooks.guard" in imported
    assert not imported & {"pydantic", "yaml", "markdown_it", "mcp", "numpy"}


def test_a_hook_that_is_stuck_answers_before_the_client_gives_up_on_it(site):
    # Opening a named pipe waits for ever, as a dead network disk would.
    site.config.unlink()
    subprocess.run(["mkfifo", site.config], check=True)
    impatient = "import runbook_gateway.cli.hook as hook; hook._PATIENCE_SECONDS = 0.2"
    answer = json.loads(run_hook_process(site, RESTART, impatient).stdout)
    assert answer["decision"] == "deny" and "took over" in answer["reason"]
