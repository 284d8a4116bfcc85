"""Requests as bytes, for clients that do not behave as a library would."""

import json

from support import modern


def raw_request(method, params, token):
    body, headers = modern(method, params)
    content = json.dumps(body)
    headers |= {"host": "localhost", "authorization": f"Bearer {token}"}
    headers |= {"content-type": "application/json", "content-length": len(content)}
    lines = ["POST /mcp HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", content]
    return "\r\n".join(lines).encode()
