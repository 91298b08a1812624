"""A server on loopback whose models follow scripts."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.scripted_model import messages_events, responses_events

_STREAMS = {"/v1/messages": messages_events, "/v1/responses": responses_events}
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


@dataclass(frozen=True)
class Reply:
    text: str = ""
    command: str | None = None
    status: int = 200
    reasoning: str | None = None
    finish_reason: str = "stop"


def commands(*script, closing="Done."):
    """A model that issues these commands one by one, and then submits."""

    def model(messages):
        done = sum(message["role"] == "assistant" for message in messages)
        step = script[done] if done < len(script) else Reply(closing, SUBMIT)
        return step if isinstance(step, Reply) else Reply("Next.", step)

    return model


def by_task(models):
    """A model that acts as the first of `models` whose key is in the task."""
    return lambda messages: next(
        model(messages) for words, model in models.items() if words in messages[1]["content"]
    )


def answers(*texts):
    """A model that says these things in turn, and then repeats the last."""
    return lambda messages: Reply(texts[min(len(messages) // 2, len(texts)) - 1])


def moves(*script):
    """A model for a maker's own client. A text ends the turn, and [tool, input] is a call."""
    waiting = iter(script)
    return lambda request: next(waiting) if request.get("tools") or "input" in request else "Title"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["Authorization"] or self.headers["X-Api-Key"]
        self.server.requests.append(request | {"key": key})
        if events := _STREAMS.get(self.path.partition("?")[0]):
            self._stream(events, self.server.models[request["model"]](request))
            return
        reply = self.server.models[request["model"]](request["messages"])
        failure = {"error": {"message": reply.text}}
        body = json.dumps(_completion(request, reply) if reply.status == 200 else failure).encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, events, move):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(move, len(self.server.requests)):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _completion(request, reply):
    message = {"role": "assistant", "content": reply.text, "reasoning_content": reply.reasoning}
    if reply.command and "tools" in request:
        function = {"name": "bash", "arguments": json.dumps({"command": reply.command})}
        call = {"id": f"call{len(request['messages'])}", "type": "function", "function": function}
        message["tool_calls"] = [call]
    elif reply.command:
        message["content"] += f"\n```mswea_bash_command\n{reply.command}\n```"
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 1,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": {"prompt_tokens": 100_000, "completion_tokens": 10, "total_tokens": 100_010},
    }


@contextmanager
def model_server():
    """Set `.models[name]` to a function from messages to a Reply; `.requests` is what came."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.models, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
