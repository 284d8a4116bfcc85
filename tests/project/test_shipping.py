"""What we ship besides the package: CI recipes, the image, manifests and the proxy's configuration."""

import itertools
import json
import os
import re
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
import yaml
from services import nginx
from support import PROJECT, free_port, modern, page, tokens, until

pytestmark = pytest.mark.integration
SCRIPTS = Path(sys.executable).parent


def run(*command, status=0, env=None, **options):
    variables = os.environ | {"PATH": f"{SCRIPTS}:{os.environ['PATH']}"} | (env or {})
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "command",
    [
        "actionlint",
        "shellcheck .ci/run .ci/installs",
        "kubernetes-validate --strict deploy/kubernetes.yaml",
        "tests/outside/node_modules/.bin/dockerfile-utils lint Dockerfile",
    ],
)
def test_linters(command):
    run(*command.split(), cwd=PROJECT)


@pytest.fixture
def breaking_change(repo):
    base = repo.commit({"a.md": page("A")})
    repo.commit({"a.md": page("A", "Run `rm -rf /x`, then see [this](gone.md).")})
    return base


def test_the_actions_scripts(repo, breaking_change, tmp_path):
    variables = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(PROJECT), "PYTHON": sys.executable}
    variables |= {
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "BASE": breaking_change,
        "RUNBOOKS": "runbooks",
        "CONFIG": "",
    }
    repo.write({"../my rules.yaml": "groups: []"})
    install, check = (step["run"] for step in yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"][1:])
    run("shellcheck", "--shell=bash", "-", input=install + check)
    run("bash", "-eo", "pipefail", "-c", install, env=variables)
    output = run(
        "bash", "-eo", "pipefail", "-c", check, status=1, env=variables | {"ALERTS": "my rules.yaml\n"}, cwd=repo.root
    )
    assert output.startswith("::error file=runbooks/a.md,line=3,title=broken-link::") and "Alerts with" in output
    assert "[destructive] rm -rf /x" in (tmp_path / "summary").read_text()


GITLAB_JOB = yaml.safe_load((PROJECT / "examples/gitlab-ci.yml").read_text())["runbooks"]


def gitlab_report(repo, status, **variables):
    run("bash", "-eo", "pipefail", "-c", "\n".join(GITLAB_JOB["script"]), status=status, env=variables, cwd=repo.root)
    return json.loads((repo.root / "code-quality.json").read_text())


def test_the_gitlab_job_fails_a_merge_request_that_breaks_a_link(repo, breaking_change):
    [finding] = gitlab_report(repo, 1, CI_MERGE_REQUEST_DIFF_BASE_SHA=breaking_change)
    assert finding["check_name"] == "broken-link"


def test_the_gitlab_job_gives_the_default_branch_a_report_to_compare_with(repo, breaking_change):
    assert {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"} in GITLAB_JOB["rules"]
    on_main = gitlab_report(repo, 0)
    assert len(on_main) == 1
    # GitLab would call an old finding fixed if the merge request's report left it out.
    assert gitlab_report(repo, 0, CI_MERGE_REQUEST_DIFF_BASE_SHA=repo.git("rev-parse", "HEAD")) == on_main


def test_a_merged_results_pipeline_is_not_blamed_for_the_target_branchs_errors(repo, breaking_change):
    target = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "--detach", breaking_change)
    repo.commit({"b.md": page("B")})
    repo.git("merge", "-q", "--no-edit", target)
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": breaking_change, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target}
    assert len(gitlab_report(repo, 0, **variables)) == 1


def test_the_pre_commit_hook(repo, breaking_change):
    output = run("pre-commit", "try-repo", PROJECT, "runbook-check", "--all-files", status=1, cwd=repo.root)
    assert "runbooks/a.md:3: error" in output


def docker_instruction(name):
    return json.loads(re.search(rf"^{name} (\[.*\])$", (PROJECT / "Dockerfile").read_text(), re.MULTILINE)[1])


@pytest.mark.parametrize("started_by", ["docker", "kubernetes"])
def test_the_containers_commands_outside_a_container(examples, spawn, monkeypatch, started_by):
    config, deployment, *_ = yaml.safe_load_all((PROJECT / "deploy/kubernetes.yaml").read_text())
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    settings = config["data"]["runbook-gateway.yaml"].replace(
        "https://git.example.com/ops/runbooks.git", examples.root.as_uri()
    )
    examples.config.write_text(settings)
    for variable in container["env"]:
        monkeypatch.setenv(variable["name"], variable.get("value", "s" * 32))
    port = free_port()

    def here(command):
        local = {"0.0.0.0": "127.0.0.1", "8000": str(port), "/config": str(examples.root)}
        return [re.sub("|".join(map(re.escape, local)), lambda match: local[match[0]], word) for word in command]

    monkeypatch.chdir(examples.root)
    [program] = docker_instruction("ENTRYPOINT")
    spawn(port, SCRIPTS / program, *here(docker_instruction("CMD") if started_by == "docker" else container["args"]))
    for probe in ("readinessProbe", "livenessProbe"):
        until(lambda path=container[probe]["httpGet"]["path"]: httpx2.get(f"http://127.0.0.1:{port}{path}").is_success)
    run(*here(docker_instruction("HEALTHCHECK CMD")))
    assert "password=sss" in run("git", "credential", "fill", input="url=https://git.example.com/ops/runbooks.git\n")


@pytest.fixture
def certificate(tmp_path):
    names = "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        "key.pem",
        "-out",
        "cert.pem",
        *names,
        cwd=tmp_path,
    )
    return ssl.create_default_context(cafile=tmp_path / "cert.pem")


def test_tls_without_a_proxy(examples, serve, certificate):
    examples.configure(http={"tls_cert": "../cert.pem", "tls_key": "../key.pem"})
    assert httpx2.get(f"https://127.0.0.1:{serve(examples).port}/healthz", verify=certificate).is_success


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_stopping_one_of_two_replicas_behind_nginx_loses_no_read(examples, serve, ending):
    examples.configure(auth=tokens(ann=[]), http={"requests_per_minute": 10**6})
    examples.commit()
    replicas = [serve(examples), serve(examples.clone("second"))]
    body, headers = modern("tools/call", {"name": "read_runbook", "arguments": {"service": "checkout"}})
    turns = itertools.count()

    def read_on(_):
        citations = set()
        with httpx2.Client(verify=proxy.tls, headers=headers | {"authorization": "Bearer ann"}) as client:
            while (turn := next(turns)) < 1200:
                if turn == 400:
                    getattr(replicas[0].process, ending)()
                if turn == 800:
                    replicas[0].process.wait(30)
                citations.add(
                    client.post(proxy.url, json=body)
                    .raise_for_status()
                    .json()["result"]["structuredContent"]["citation"]
                )
        return citations

    with nginx([replica.port for replica in replicas]) as proxy, ThreadPoolExecutor(8) as pool:
        assert set().union(*pool.map(read_on, range(8))) == {examples.read("checkout")["citation"]}
    assert all('"outcome":"ok"' in replica.log.read_text() for replica in replicas)
