"""The MCP server: protocol methods, mapped onto a caller's view."""

from typing import TYPE_CHECKING, Any

import mcp_types as types
from mcp.server import Server
from mcp.server.context import CallNext, HandlerResult
from mcp.shared.exceptions import MCPError

from runbook_gateway import __version__
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import parse_uri
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.server.logs import Logs
from runbook_gateway.server.protocol import resources
from runbook_gateway.server.protocol.answering import Answerer, Question
from runbook_gateway.server.protocol.completions import chosen_runbook, completer_for
from runbook_gateway.server.protocol.notifications import Notifier
from runbook_gateway.server.protocol.prompts import PROMPTS
from runbook_gateway.server.protocol.results import protocol_error, tool_error, tool_result
from runbook_gateway.server.protocol.schemas import definition_of, with_choices
from runbook_gateway.server.protocol.workers import Workers
from runbook_gateway.server.request_record import SCOPE_KEY, Context, RequestRecord, is_handshake_era, is_over_http
from runbook_gateway.tools.access import local_caller
from runbook_gateway.tools.instructions import INSTRUCTIONS
from runbook_gateway.tools.table import TOOLS
from runbook_gateway.tools.tool import Cost, costing
from runbook_gateway.tools.view import CallerView

if TYPE_CHECKING:
    from runbook_gateway.server.protocol.incident_tools import IncidentTools

NAME = "runbook-gateway"
_MAX_SERVICES_IN_ENUM = 200
_PageParams = types.PaginatedRequestParams | None


class Handlers:
    def __init__(self, runtime: Runtime, logs: Logs, incidents: "IncidentTools | None") -> None:
        self.runtime = runtime
        self.logs = logs
        self.incidents = incidents
        self.notifier = Notifier(runtime)
        self.local_caller = local_caller()
        self._workers = Workers()
        self._answerer = Answerer(runtime, logs, self._workers)
        self.server: Server[Any] = Server(
            NAME,
            version=__version__,
            instructions=INSTRUCTIONS,
            # No tool mirrors an argument into a header. Without this, the SDK lists the tools on every call.
            get_tool_input_schema=lambda name: None,
            on_list_tools=self.list_tools,
            on_list_resources=self.list_resources,
            on_list_resource_templates=self.list_templates,
            on_read_resource=self.read_resource,
            on_subscriptions_listen=self.listen,
            on_list_prompts=self.list_prompts,
            on_get_prompt=self.get_prompt,
            on_completion=self.complete,
        )
        self.server.add_request_handler("tools/call", types.CallToolRequestParams, self.call_tool)
        self.server.middleware = [self._note_outcome]
        if incidents:
            self.server.middleware.append(incidents.state_guard)

    def _record_of(self, context: Context) -> RequestRecord:
        if context.request is None:
            return RequestRecord(self.local_caller)
        record: RequestRecord = context.request.scope[SCOPE_KEY]
        return record

    def _view_for(self, record: RequestRecord) -> CallerView:
        return self.runtime.snapshot.view(record.caller.readable)

    async def _note_outcome(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        record = self._record_of(ctx)
        record.method = ctx.method
        try:
            return await call_next(ctx)
        except Refusal as refusal:
            _note_refusal(record, refusal)
            raise protocol_error(refusal, ctx) from None
        except Exception:
            record.outcome = "protocol_error"
            raise

    async def list_tools(self, context: Context, params: _PageParams) -> types.ListToolsResult:
        _refuse_cursor(params)
        tools = {name: definition_of(tool) for name, tool in TOOLS.items()}
        services = self._view_for(self._record_of(context)).catalog.served_services
        # Some clients check the enum themselves, so one that never hears of a new service could not read it.
        hears_of_changes = not (is_over_http(context) and is_handshake_era(context))
        if hears_of_changes and 1 <= len(services) <= _MAX_SERVICES_IN_ENUM:
            read = tools["read_runbook"]
            read.input_schema = with_choices(read.input_schema, "service", services)
        if self.incidents:
            for name, tool in self.incidents.tools.items():
                tools[name] = definition_of(tool, writes=tool.writes)
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> HandlerResult:
        record = self._record_of(context)
        try:
            if params.name in TOOLS:
                record.tool = params.name
                return await self._call_read_tool(record, params)
            if self.incidents and params.name in self.incidents.tools:
                record.tool = params.name
                return await self.incidents.call(context, params, record, self._view_for(record))
        except Refusal as refusal:
            _note_refusal(record, refusal)
            return tool_error(refusal)
        raise MCPError(types.INVALID_PARAMS, "Unknown tool. tools/list names those that there are.")

    async def _call_read_tool(self, record: RequestRecord, params: types.CallToolRequestParams) -> HandlerResult:
        tool = TOOLS[params.name]
        given = params.arguments or {}
        question = Question(tool.name, given, tool.arguments.parse(given), tool.cost, tool.answer)
        result = await self._answerer.answer(record.caller, question)
        record.citation = tool.citation(result)
        return tool_result(result)

    async def list_resources(self, context: Context, params: _PageParams) -> types.ListResourcesResult:
        view = self._view_for(self._record_of(context))
        cursor = params.cursor if params else None
        return await self._workers.run(Cost.WORKER, resources.list_page, view, cursor)

    async def list_templates(self, context: Context, params: _PageParams) -> types.ListResourceTemplatesResult:
        _refuse_cursor(params)
        templates = list(resources.TEMPLATES)
        if self.incidents:
            templates.append(self.incidents.template)
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        record = self._record_of(context)
        if self.incidents and params.uri.startswith(self.incidents.uri_scheme):
            text = await self.incidents.timeline(self._view_for(record), params.uri, record)
        else:
            given = parse_uri(params.uri)
            question = Question("resources/read", given, params.uri, resources.cost, resources.reading_at)
            reading = await self._answerer.answer(record.caller, question)
            record.citation = reading["citation"]
            text = resources.as_markdown(reading)
        contents = types.TextResourceContents(uri=params.uri, text=text, mime_type=resources.MARKDOWN)
        return types.ReadResourceResult(contents=[contents])

    async def listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        return await self.notifier.listen(self._record_of(context).caller, context, params)

    async def list_prompts(self, context: Context, params: _PageParams) -> types.ListPromptsResult:
        _refuse_cursor(params)
        prompts = [prompt.definition for prompt in PROMPTS.values()]
        if self.incidents:
            prompts.append(self.incidents.prompt)
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        record = self._record_of(context)
        arguments = params.arguments or {}
        if params.name in PROMPTS:
            prompt = PROMPTS[params.name]
            question = Question(params.name, arguments, arguments, costing(prompt.cost), prompt.gather)
            text = prompt.text_with(await self._answerer.answer(record.caller, question))
        elif self.incidents and params.name == self.incidents.prompt.name:
            text = await self.incidents.postmortem_prompt(self._view_for(record), arguments, record)
        else:
            raise MCPError(types.INVALID_PARAMS, "Unknown prompt. prompts/list names those that there are.")
        record.tool = params.name
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(messages=[message])

    async def complete(self, context: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
        view = self._view_for(self._record_of(context))
        completer = completer_for(params.argument.name)
        chosen = chosen_runbook(params)
        cost = completer.cost(view, chosen)
        completion = await self._workers.run(cost, completer.complete, view, chosen, params.argument.value)
        return types.CompleteResult(completion=completion)


def _refuse_cursor(params: _PageParams) -> None:
    if params and params.cursor:
        raise Refusal("invalid_arguments", "That cursor is not from this list, which has only one page.")


def _note_refusal(record: RequestRecord, refusal: Refusal) -> None:
    record.outcome = refusal.code
    # It may repeat an argument or a file's name.
    refusal.message = safe_text(refusal.message)
    if record.caller.note:
        refusal.message += " " + record.caller.note
