"""A scripted model on loopback that speaks the Anthropic Messages and the OpenAI chat protocols."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    """A reply that calls a tool."""

    name: str
    arguments: dict


class Status(NamedTuple):
    """A reply that is an HTTP error, or any raw body."""

    code: int
    headers: dict = {}  # noqa: RUF012
    body: str = '{"error": {"message": "scripted failure"}}'


class ModelServer(ThreadingHTTPServer):
    """Answers with `replies` in turn, then with "ok". A reply is text, a dict (as JSON), a Call, a Status,
    or a function from the request to one of those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.headers, self.paths = [], [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that hangs up is part of some tests."""


def texts(value):
    """Every string in a part of a request, joined."""
    if isinstance(value, dict | list):
        return "\n".join(map(texts, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def _messages_events(reply, number):
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"call_{number}", "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    usage = {"input_tokens": 11, "output_tokens": 7}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    stop = {"stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn"}
    events = {
        "message_start": {"message": message | {"usage": usage}},
        "content_block_start": {"index": 0, "content_block": block},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": stop, "usage": usage},
        "message_stop": {},
    }
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind} | rest)}\n\n" for kind, rest in events.items())


def _chat(reply, number, stream):
    message, finish = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, Call):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        calls = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
        message, finish = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
    choice = {"index": 0, "delta" if stream else "message": message, "finish_reason": finish}
    body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 11, "completion_tokens": 7}})
    return f"data: {body}\n\ndata: [DONE]\n\n" if stream else body


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        server.paths.append(self.path)
        server.headers.append(self.headers)
        reply = server.replies.pop(0) if server.replies else "ok"
        reply = reply(request) if callable(reply) else reply
        reply = json.dumps(reply, ensure_ascii=False) if isinstance(reply, dict) else reply
        if not isinstance(reply, Status):
            number, stream = len(server.requests), request.get("stream")
            body = _messages_events(reply, number) if "/messages" in self.path else _chat(reply, number, stream)
            reply = Status(200, {"Content-Type": "text/event-stream" if stream else "application/json"}, body)
        self.send_response(reply.code)
        for name, value in (reply.headers | {"Content-Length": len(reply.body.encode())}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *_):
        pass
