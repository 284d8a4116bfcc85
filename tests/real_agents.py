"""Running real assistants with no terminal, each in a home of its own and against the scripted model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from scripted_model import ToolCall
from support import PROJECT

PROGRAMS = PROJECT / "tests/agents/node_modules/.bin"
HOLMES = PROJECT / "build/holmes/bin/holmes"
DUMMY_KEY = "not-a-key"


class Agent:
    # What `connect` and `hook` call it.
    name: str
    # Where its hooks go, from its home.
    hooks_file: str

    def __init__(self, folder, model):
        self.home = folder / "home"
        self.work = folder / "work"
        self.work.mkdir(parents=True)
        self.home.mkdir()
        self.model = model

    def write(self, name, text):
        file = self.home / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def install_hooks(self, entry):
        self.write(self.hooks_file, entry)

    def run(self, *command, **variables):
        """The environment is built from nothing, so that no key or setting of the user's can reach the assistant."""
        path = [str(PROGRAMS), str(Path(shutil.which("node")).parent), os.defpath]
        environment = {"HOME": str(self.home), "PATH": os.pathsep.join(path), "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
        done = subprocess.run(
            command,
            cwd=self.work,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr


class ClaudeCode(Agent):
    name = "claude-code"
    hooks_file = ".claude/settings.json"

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def ask(self, prompt):
        return self.run(
            *("claude", "-p", prompt, "--allowedTools", "Bash", "--permission-mode", "default"),
            *("--output-format", "stream-json", "--verbose"),
            ANTHROPIC_BASE_URL=self.model.url,
            ANTHROPIC_API_KEY=DUMMY_KEY,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        )


class Codex(Agent):
    name = "codex"
    hooks_file = ".codex/hooks.json"

    def shell(self, command):
        return ToolCall("exec_command", {"cmd": command, "login": False})

    def ask(self, prompt):
        settings = f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            wire_api = "responses"
        """
        self.write(".codex/config.toml", settings)
        # A person would trust the hooks under /hooks. This is the flag that Codex has for automation.
        options = ["--dangerously-bypass-hook-trust", "--skip-git-repo-check", "--sandbox", "danger-full-access"]
        return self.run("codex", "exec", *options, prompt)


class Gemini(Agent):
    name = "gemini"
    hooks_file = ".gemini/settings.json"

    def install_hooks(self, entry):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        super().install_hooks(json.dumps(settings | json.loads(entry)))

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def ask(self, prompt):
        return self.run(
            *("gemini", "-p", prompt, "--model", "scripted", "--approval-mode", "yolo"),
            GOOGLE_GEMINI_BASE_URL=self.model.url,
            GEMINI_API_KEY=DUMMY_KEY,
            GEMINI_CLI_TRUST_WORKSPACE="true",
        )


class Copilot(Agent):
    name = "copilot"
    hooks_file = ".copilot/hooks/runbooks.json"

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "A step"})

    def ask(self, prompt, **variables):
        return self.run(
            *("copilot", "-p", prompt, "--allow-all-tools", "--no-auto-update"),
            COPILOT_OFFLINE="true",
            COPILOT_PROVIDER_BASE_URL=f"{self.model.url}/v1",
            COPILOT_MODEL="scripted",
            **variables,
        )


class Holmes(Agent):
    name = "holmes"

    def configure(self, entry):
        """Its own toolsets are turned off, since they would look for Docker and for clusters when it starts."""
        listing = (
            "from holmes.plugins.toolsets import load_builtin_toolsets\n"
            "for toolset in load_builtin_toolsets(): print('toolset', toolset.name)"
        )
        printed = self.run(HOLMES.with_name("python"), "-c", listing, LITELLM_LOCAL_MODEL_COST_MAP="True")
        names = [line.removeprefix("toolset ") for line in printed.splitlines() if line.startswith("toolset ")]
        assert "docker/core" in names
        toolsets = {name: {"enabled": False} for name in names}
        self.write(".holmes/config.yaml", f"toolsets: {json.dumps(toolsets)}\n{entry}")

    def ask(self, prompt, **variables):
        return self.run(
            *(HOLMES, "ask", prompt, "--model", "openai/gpt-4o", "--no-interactive"),
            OPENAI_API_BASE=f"{self.model.url}/v1",
            OPENAI_API_KEY=DUMMY_KEY,
            LITELLM_LOCAL_MODEL_COST_MAP="True",
            **variables,
        )
