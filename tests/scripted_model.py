"""A stand-in for a language model on loopback. It makes the tool calls that it is given, and keeps what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

LAST_WORDS = "That is all."


class ToolCall(NamedTuple):
    name: str
    arguments: dict


class Turn(NamedTuple):
    # A call's ID, which must differ from turn to turn.
    id: str
    # None when the model answers in words.
    call: ToolCall | None


class ScriptedModel(ThreadingHTTPServer):
    """It speaks the APIs of Anthropic, of Gemini, and both of OpenAI's."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        # The conversation's requests. Those that offer no tools, such as for a title, are left out.
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def turn_for(self, request):
        if not request.get("tools"):
            return Turn("aside", None)
        self.requests.append(request)
        return Turn(f"call_{len(self.requests)}", self.script.pop(0) if self.script else None)

    def heard(self, number):
        """All the text of one request."""
        return "\n".join(_strings_in(self.requests[number]))


def _strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        if path.endswith("/messages"):
            self._stream(_anthropic(self.server.turn_for(request)))
        elif path.endswith("/responses"):
            self._stream(_responses(self.server.turn_for(request)))
        elif path.endswith(":streamGenerateContent"):
            self._stream([_gemini(self.server.turn_for(request))])
        elif path.endswith("/chat/completions") and request.get("stream"):
            self._stream([_chat(self.server.turn_for(request), "delta")])
        elif path.endswith("/chat/completions"):
            self._send("application/json", json.dumps(_chat(self.server.turn_for(request), "message")))
        else:
            self.send_error(404)

    def _stream(self, events):
        lines = []
        for event in events:
            if "type" in event:
                lines.append(f"event: {event['type']}\n")
            lines.append(f"data: {json.dumps(event)}\n\n")
        self._send("text/event-stream", "".join(lines))

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _anthropic(turn):
    if turn.call:
        block = {"type": "tool_use", "id": turn.id, "name": turn.call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.call.arguments)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": LAST_WORDS}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": turn.id, "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if turn.call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(turn):
    if turn.call:
        item = {"type": "function_call", "call_id": turn.id, **_function(turn.call)}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
    return [
        {"type": "response.created", "response": {"id": turn.id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": turn.id}},
    ]


def _gemini(turn):
    if turn.call:
        part = {"functionCall": {"name": turn.call.name, "args": turn.call.arguments}}
    else:
        part = {"text": LAST_WORDS}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def _chat(turn, key):
    """`key` is "delta" in a stream, and "message" otherwise."""
    if turn.call:
        call = {"index": 0, "id": turn.id, "type": "function", "function": _function(turn.call)}
        message = {"role": "assistant", "tool_calls": [call]}
    else:
        message = {"role": "assistant", "content": LAST_WORDS}
    choice = {"index": 0, key: message, "finish_reason": "tool_calls" if turn.call else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {"id": turn.id, "created": 0, "model": "scripted", "choices": [choice], "usage": usage}


def _function(call):
    return {"name": call.name, "arguments": json.dumps(call.arguments)}
