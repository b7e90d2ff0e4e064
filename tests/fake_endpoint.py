"""A mock chat completions server on loopback, with programmable responses."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class RawResponse(NamedTuple):
    status: int
    body: str
    headers: tuple = ()


def format_completion(content, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return RawResponse(200, json.dumps({"choices": [choice]}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.authorizations.add(self.headers["Authorization"])
        response = self.server.respond(body["messages"][-1]["content"])
        if not isinstance(response, RawResponse):
            response = format_completion(response)
        with suppress(ConnectionError):  # The client has timed out.
            self.send_response(response.status)
            for name, value in (("Content-Type", "application/json"), *response.headers):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_endpoint(respond):
    """`respond(last_message)` returns the reply's content, or a `RawResponse`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.respond, server.bodies, server.authorizations = respond, [], set()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
