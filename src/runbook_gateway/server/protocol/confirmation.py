"""Asking the operator whether they carried out a step."""

import mcp_types as types
from mcp.shared.exceptions import MCPError

from runbook_gateway.errors import Refusal
from runbook_gateway.server.request_record import Context, is_handshake_era

_FIELD = "confirm"
_FORM = {
    "type": "object",
    "properties": {_FIELD: {"type": "boolean", "title": "I carried out this step", "default": False}},
    "required": [_FIELD],
}


async def ask(context: Context, params: types.CallToolRequestParams, question: str) -> bool | types.InputRequiredResult:
    """The operator's answer, or on 2026-07-28 the question that the client must come back with."""
    if is_handshake_era(context):
        return await _ask_now(context, question)
    if not _shows_forms(context):
        raise _missing_capability()
    # The state has been checked by now. An answer that comes without it was never asked for.
    if params.request_state and params.input_responses and _FIELD in params.input_responses:
        return _is_yes(params.input_responses[_FIELD])
    request = types.ElicitRequest(params=types.ElicitRequestFormParams(message=question, requested_schema=_FORM))
    return types.InputRequiredResult(input_requests={_FIELD: request}, request_state="asked")


async def _ask_now(context: Context, question: str) -> bool:
    if not _shows_forms(context) or not context.session.can_send_request:
        raise _cannot_ask()
    try:
        answer = await context.session.elicit_form(question, _FORM, context.request_id)
    except MCPError:
        raise _cannot_ask() from None
    return _is_yes(answer)


def _shows_forms(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    if capabilities is None or capabilities.elicitation is None:
        return False
    # An empty capability means forms.
    return capabilities.elicitation.form is not None or capabilities.elicitation.url is None


def _is_yes(answer: object) -> bool:
    if not isinstance(answer, types.ElicitResult) or answer.action != "accept":
        return False
    return answer.content is not None and answer.content.get(_FIELD) is True


def _cannot_ask() -> Refusal:
    return Refusal(
        "confirmation_unavailable",
        "Only a person can confirm a step, and this client cannot ask one, so nothing was recorded. Use a client "
        "that supports form elicitation; over HTTP it must speak protocol 2026-07-28.",
    )


def _missing_capability() -> MCPError:
    """2026-07-28 has an error of its own for this."""
    refusal = _cannot_ask()
    data = refusal.as_json()
    data["requiredCapabilities"] = {"elicitation": {"form": {}}}
    return MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, f"{refusal.code}: {refusal.message}", data)
