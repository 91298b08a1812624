"""Passes HTTP requests on the sandbox's loopback to the other end, which holds the model's key.

With a port as its argument it is the client's hook, and posts the event there.
"""

from __future__ import annotations

import base64
import json
import socket
import sys
import zlib
from typing import Any


def post_event(port: int) -> None:
    body = sys.stdin.buffer.read()
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"POST /hook HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
        connection.recv(1)


def tell(**message: Any) -> None:
    packed = base64.b64encode(zlib.compress(json.dumps(message).encode()))
    print(f"\n@@{packed.decode()}", flush=True)


def serve() -> None:
    # A hook starts twice for each call, and should not wait for these.
    import threading
    from http.server import BaseHTTPRequestHandler
    from queue import SimpleQueue
    from socketserver import ThreadingTCPServer

    answers: SimpleQueue[dict[str, Any]] = SimpleQueue()
    turn = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            with turn:
                tell(path=self.path, headers=headers, body=body.decode(errors="replace"))
                answer = answers.get()
            content = answer["body"].encode()
            self.send_response(answer["status"])
            self.send_header("Content-Type", answer["type"])
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    tell(port=server.server_address[1])
    while answer := json.loads(sys.stdin.readline() or "{}"):
        answers.put(answer)


if __name__ == "__main__":
    post_event(int(sys.argv[1])) if sys.argv[1:] else serve()
