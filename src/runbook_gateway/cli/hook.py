"""`hook`. It runs before every prompt and shell command, so each slow import waits until it is needed."""

import json
import os
import sys
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from runbook_gateway.assistants import HOOK_FORMATS, usual_name
from runbook_gateway.assistants.hook_format import TIMEOUT_SECONDS, HookFormat, Json
from runbook_gateway.cli.options import place_options
from runbook_gateway.cli.output import say
from runbook_gateway.hooks.events import PromptEvent, ShellEvent
from runbook_gateway.hooks.guard import could_not_check, verdict_on
from runbook_gateway.hooks.opening import Runbooks

# Gemini CLI and Copilot CLI run a command whose hook has timed out, so we must answer before that.
_PATIENCE_SECONDS = TIMEOUT_SECONDS / 2


@click.command("hook", context_settings={"token_normalize_func": usual_name})
@click.argument("name", metavar="CLIENT", type=click.Choice(list(HOOK_FORMATS)))
@place_options
def hook_command(name: str, runbooks: Path | None, config: Path | None) -> None:
    """Answer a client's hook event, which is read from stdin.

    CLIENT is claude-code, codex, gemini or copilot. `connect CLIENT --hooks` prints the entry that runs this.
    """
    hooks = HOOK_FORMATS[name]
    event = hooks.read(_event_from_stdin())
    place = Runbooks(config, runbooks)
    if isinstance(event, PromptEvent):
        _print_in_time(partial(_about_prompt, hooks, event, place), instead=None)
    elif isinstance(event, ShellEvent):
        too_slow = could_not_check(f"reading the runbooks took over {_PATIENCE_SECONDS:g} seconds")
        _print_in_time(partial(_about_command, hooks, event, place), instead=hooks.verdict_answer(too_slow))


def _event_from_stdin() -> Json:
    try:
        event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        event = None
    if isinstance(event, dict):
        return event
    # It may have been a prompt, which a failing exit status could block.
    say("Warning: The hook's event is not a JSON object, so it was ignored.", err=True)
    return {}


def _about_prompt(hooks: HookFormat, event: PromptEvent, runbooks: Runbooks) -> Json | None:
    try:
        from runbook_gateway.hooks.briefing import briefing_for

        briefing = briefing_for(event.text, runbooks, hooks.context_bytes)
    except Exception:
        # Nothing that goes wrong here is worth holding up a prompt for. `alert` shows the cause.
        return None
    return hooks.briefing_answer(briefing) if briefing else None


def _about_command(hooks: HookFormat, event: ShellEvent, runbooks: Runbooks) -> Json | None:
    verdict = verdict_on(event.command, runbooks)
    return hooks.verdict_answer(verdict) if verdict else None


def _print_in_time(work: Callable[[], Json | None], instead: Json | None) -> None:
    """Prints what `work` gives. If that takes too long, prints `instead` and ends the process."""
    answering = threading.Lock()

    def give_up() -> None:
        if answering.acquire(blocking=False):
            _print(instead)
            os._exit(0)

    timer = threading.Timer(_PATIENCE_SECONDS, give_up)
    timer.daemon = True
    timer.start()
    answer = work()
    with answering:
        timer.cancel()
        _print(answer)


def _print(answer: Json | None) -> None:
    if answer:
        click.echo(json.dumps(answer))
