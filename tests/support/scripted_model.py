"""A model that follows a script, behind Anthropic's Messages API and OpenAI's Responses API.

    python scripted_model.py SCRIPT.json REQUESTS.jsonl CMD...

Run it in an empty network namespace. It serves on loopback while CMD runs, and keeps each request.
The script is a list: a text ends the turn, [tool, input] is a call, and a number is an HTTP error.
"""

import fcntl
import json
import os
import re
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8399
LATEST_SESSION = "the id of the latest running command"
EVERY_REQUEST = "SCRIPT_EVERY_REQUEST"
"""Set this variable for a client that is run with no tools."""
_SIOCSIFFLAGS, _UP_AND_RUNNING = 0x8914, 0x49


def messages_events(move, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if isinstance(move, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number:024}", "name": move[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move[1])}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    reason = "end_turn" if isinstance(move, str) else "tool_use"
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses_events(move, number):
    if isinstance(move, str):
        content = [{"type": "output_text", "text": move}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    else:
        item = {"name": move[0], "call_id": f"call_{number}"}
        if isinstance(move[1], str):
            item |= {"type": "custom_tool_call", "input": move[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(move[1])}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


def handler_for(script, requests):
    moves = enumerate(script)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            events = {"/v1/messages": messages_events, "/v1/responses": responses_events}.get(path)
            if events is None:
                self.send_error(404)
                return
            with requests.open("a") as log:
                print(json.dumps(body), file=log)
            # A request with no tools is the client's own, such as for a title.
            is_scripted = body.get("tools") or EVERY_REQUEST in os.environ
            number, move = next(moves, (999, "Done.")) if is_scripted else (998, "A title")
            if isinstance(move, int):
                self.send_error(move)
                return
            if sessions := re.findall(r"session ID (\d+)", json.dumps(body)):
                move = json.loads(json.dumps(move).replace(f'"{LATEST_SESSION}"', sessions[-1]))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(move, number):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    return Handler


def main(script, requests, *command):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    handler = handler_for(json.loads(Path(script).read_text()), Path(requests))
    server = ThreadingHTTPServer(("127.0.0.1", PORT), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(command, stdin=subprocess.DEVNULL).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
