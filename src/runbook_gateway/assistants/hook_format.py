"""The format of hooks that Claude Code began. Other clients' formats are written as their differences from it."""

from typing import Any

from runbook_gateway.hooks.events import Briefing, Concern, PromptEvent, ShellEvent, Verdict

Json = dict[str, Any]
# What `connect` tells a client to wait for a hook. The hook gives up sooner by itself, and still answers.
TIMEOUT_SECONDS = 60
_INSTEAD_OF_ASKING = (
    "It was not run. Show this to the operator, and do not try to get around it. They can run it themselves, or "
    "exempt it in the gateway's configuration: `guard.ignore` lists what passes, and `guard.also_ignore` adds to that."
)


class HookFormat:
    # Where its hooks go.
    file: str
    # What the client needs before it runs them, in one line.
    needs: str
    # How much a hook may add to a prompt, in UTF-8. A client that takes more gets what a tool's reading would hold.
    context_bytes = 24_000
    can_ask = True
    _prompt_event = "UserPromptSubmit"
    _shell_event = "PreToolUse"
    _shell_tool = "Bash"

    def settings(self, command: str, with_guard: bool) -> Json:
        """Gives the entry for the client's file. `command` is the line that runs our hook in a shell."""
        events = {self._prompt_event: [{"hooks": [self._handler(command)]}]}
        if with_guard:
            group: Json = {"matcher": self._shell_tool, "hooks": [self._failing_closed(self._handler(command))]}
            events[self._shell_event] = [group]
        return {"hooks": events}

    def _handler(self, command: str) -> Json:
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}

    def _failing_closed(self, handler: Json) -> Json:
        return {**handler, "onFailure": "block"}

    def read(self, event: Json) -> PromptEvent | ShellEvent | None:
        """Gives None for an event that is none of our business."""
        name = event.get("hook_event_name")
        if name == self._prompt_event:
            return prompt_in(event)
        if name == self._shell_event and event.get("tool_name") == self._shell_tool:
            return command_in(event.get("tool_input"))
        return None

    def briefing_answer(self, briefing: Briefing) -> Json:
        return self._remark(self._prompt_event, briefing.for_model, briefing.for_operator)

    def verdict_answer(self, verdict: Verdict) -> Json:
        if self.can_ask and verdict.concern is not Concern.NONE:
            return self._decision("ask", verdict.message)
        if verdict.concern is Concern.UNVERIFIED:
            return self._decision("deny", f"{verdict.message}\n{_INSTEAD_OF_ASKING}")
        return self._remark(self._shell_event, verdict.message, verdict.message)

    def _remark(self, event: str, for_model: str, for_operator: str) -> Json:
        """Gives an answer that decides nothing, so the client's own rules still apply."""
        output = {"hookEventName": event, "additionalContext": for_model}
        return {"systemMessage": for_operator, "hookSpecificOutput": output}

    def _decision(self, decision: str, reason: str) -> Json:
        output = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self._shell_event, **output}}


def prompt_in(event: Json) -> PromptEvent | None:
    text = event.get("prompt")
    return PromptEvent(text) if isinstance(text, str) else None


def command_in(arguments: object) -> ShellEvent:
    command = arguments.get("command") if isinstance(arguments, dict) else None
    return ShellEvent(command if isinstance(command, str) else None)
