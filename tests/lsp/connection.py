"""A JSON-RPC connection to the real server, for messages that pygls's client refuses to send."""

import json
import subprocess
import sys
from itertools import count
from queue import SimpleQueue
from threading import Thread

from editor import RESOLVE_CAPABILITIES, TIMEOUT


def build_frame(message):
    """Adds the header to `message`: the body as bytes, or its members other than `jsonrpc`."""
    if not isinstance(message, bytes):
        message = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(message), message)


class Connection:
    """Records every message of the server in `received`, as JSON."""

    def __init__(self, python_arguments=("-m", "glossator"), env=None):
        self.process = subprocess.Popen(
            [sys.executable, *map(str, python_arguments), "lsp"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
        )
        self.received = []
        self._request_ids, self._queue = count(1), SimpleQueue()
        self._reader = Thread(target=self._read_messages, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self._reader.join()
        with self.process:
            assert self.process.stderr.read().decode() == ""

    def write_bytes(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send_messages(self, *messages):
        """Sends `messages` in one write."""
        self.write_bytes(b"".join(map(build_frame, messages)))

    def send_notification(self, method, params=None):
        self.send_messages({"method": method, "params": params})

    def build_request(self, method, params=None):
        return {"id": next(self._request_ids), "method": method, "params": params}

    def send_request(self, method, params=None):
        """Returns the response."""
        self.send_messages(request := self.build_request(method, params))
        return self.wait_for_response(request["id"])

    def initialize(self, capabilities=RESOLVE_CAPABILITIES, **params):
        """Returns the server's capabilities."""
        response = self.send_request("initialize", {"capabilities": capabilities, **params})
        self.send_notification("initialized", {})
        return response["result"]["capabilities"]

    def open_document(self, uri, text):
        item = {"uri": uri, "languageId": "java", "version": 0, "text": text}
        self.send_notification("textDocument/didOpen", {"textDocument": item})

    def build_action_request(self, uri, line, **context):
        """A `textDocument/codeAction` request for a cursor on the zero-based `line`."""
        position = {"line": line, "character": 0}
        params = {
            "textDocument": {"uri": uri},
            "range": {"start": position, "end": position},
            "context": {"diagnostics": [], **context},
        }
        return self.build_request("textDocument/codeAction", params)

    def list_actions(self, uri, line, **context):
        self.send_messages(request := self.build_action_request(uri, line, **context))
        return self.wait_for_response(request["id"])["result"]

    def get_params(self, method):
        """The `params` of each `method` message received so far."""
        return [message["params"] for message in self.received if message.get("method") == method]

    def wait_for_response(self, request_id):
        return self.wait_for_message(
            lambda message: "method" not in message and message["id"] == request_id
        )

    def wait_for_method(self, method):
        return self.wait_for_message(lambda message: message.get("method") == method)

    def wait_for_message(self, predicate):
        """Returns the first message that satisfies `predicate`, which may have arrived already."""
        match = next(filter(predicate, self.received), None)
        while match is None:
            message = self._queue.get(timeout=TIMEOUT)
            assert message is not None, "the server exited"
            self.received.append(message)
            match = message if predicate(message) else None
        return match

    def wait_for_exit(self):
        """Receives the remaining messages, and returns the exit code."""
        self.received += iter(lambda: self._queue.get(timeout=TIMEOUT), None)
        return self.process.wait(TIMEOUT)

    def _read_messages(self):
        stream = self.process.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            self._queue.put(json.loads(stream.read(int(header.removeprefix(b"Content-Length:")))))
        self._queue.put(None)
