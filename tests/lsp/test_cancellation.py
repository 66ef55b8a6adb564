"""Cancelled and superseded requests, measured in model calls."""

import os
import time
from pathlib import Path

import pytest
from connection import Connection
from editor import COMMAND_CAPABILITIES, LITERAL_CAPABILITIES, TIMEOUT
from lsprotocol.types import LSPErrorCodes

URI = "untitled:Box.java"
METHOD_COUNT = 16
METHODS = "".join(f"    public void open{number}() {{}}\n" for number in range(METHOD_COUNT))
SOURCE = f"/** A box. */\npublic class Box {{\n{METHODS}}}\n"


class CountingConnection(Connection):
    """A connection to `counting_server.py`."""

    def __init__(self, directory):
        self.gate, self._log = directory / "gate", directory / "log"
        self._log.touch()
        # With one CPU, the model runs on one thread of the server's process.
        env = {"CALL_LOG": str(self._log), "CALL_GATE": str(self.gate), "PYTHON_CPU_COUNT": "1"}
        super().__init__([Path(__file__).with_name("counting_server.py")], os.environ | env)

    def count_model_calls(self):
        return self._log.stat().st_size

    def wait_for_model_calls(self, call_count):
        deadline = time.monotonic() + TIMEOUT
        while self.count_model_calls() < call_count:
            assert time.monotonic() < deadline
            time.sleep(0.005)


@pytest.fixture(scope="module")
def resolving_connection(tmp_path_factory):
    with CountingConnection(tmp_path_factory.mktemp("calls")) as connection:
        connection.initialize()
        yield connection


@pytest.fixture(scope="module")
def eager_connection(tmp_path_factory):
    """For this client, listing the actions runs the model."""
    with CountingConnection(tmp_path_factory.mktemp("calls")) as connection:
        connection.initialize(LITERAL_CAPABILITIES | COMMAND_CAPABILITIES)
        yield connection


def build_change(version):
    """Inserts a line at the start of the document."""
    start = {"line": 0, "character": 0}
    params = {
        "textDocument": {"uri": URI, "version": version},
        "contentChanges": [{"range": {"start": start, "end": start}, "text": "\n"}],
    }
    return {"method": "textDocument/didChange", "params": params}


def build_cancellation(request):
    return {"method": "$/cancelRequest", "params": {"id": request["id"]}}


@pytest.mark.parametrize("method", ["codeAction/resolve", "workspace/executeCommand"])
@pytest.mark.parametrize("event", ["cancel", "change", "close"])
def test_an_interrupted_action_stops_the_model(resolving_connection, method, event):
    connection = resolving_connection
    connection.received.clear()
    connection.open_document(URI, SOURCE)
    [action] = connection.list_actions(URI, 0, only=["source"])
    command = {"command": "glossator.apply", "arguments": [action["data"]]}
    request = connection.build_request(method, action if "resolve" in method else command)
    initial_count = connection.count_model_calls()
    connection.gate.touch()
    connection.send_messages(request)
    connection.wait_for_model_calls(initial_count + 1)
    events = {
        "cancel": build_cancellation(request),
        "change": build_change(1),
        "close": {"method": "textDocument/didClose", "params": {"textDocument": {"uri": URI}}},
    }
    connection.send_messages(events[event])
    response = connection.wait_for_response(request["id"])
    connection.gate.unlink()

    if event == "cancel":
        assert response["error"]["code"] == LSPErrorCodes.RequestCancelled
        assert connection.get_params("window/showMessage") == []
    else:
        assert "edit" not in (response["result"] or {})
        assert (
            "has changed" in connection.wait_for_method("window/showMessage")["params"]["message"]
        )
    # A complete run of the same action gives the interrupted one as much time as it would need.
    connection.open_document(URI, SOURCE)
    [action] = connection.list_actions(URI, 0, only=["source"])
    assert connection.send_request("codeAction/resolve", action)["result"]["command"]
    interrupted_count = connection.count_model_calls() - initial_count - METHOD_COUNT
    assert 1 <= interrupted_count < METHOD_COUNT / 2
    assert connection.get_params("workspace/applyEdit") == []


@pytest.mark.parametrize("is_cancelled_by_client", [False, True])
def test_500_edits_run_the_model_for_few_versions(eager_connection, is_cancelled_by_client):
    connection = eager_connection
    connection.open_document(URI, SOURCE)
    initial_count, requests, messages = connection.count_model_calls(), [], []
    for version in range(1, 501):
        if requests and is_cancelled_by_client:
            messages.append(build_cancellation(requests[-1]))
        requests.append(connection.build_action_request(URI, version + 2))
        messages += [build_change(version), requests[-1]]
    connection.send_messages(*messages)

    *earlier, last = (connection.wait_for_response(request["id"]) for request in requests)
    [edit] = last["result"][0]["edit"]["changes"][URI]
    assert edit["range"]["start"]["line"] == 502
    error_codes = {response["error"]["code"] for response in earlier if "error" in response}
    expected = "RequestCancelled" if is_cancelled_by_client else "ContentModified"
    assert error_codes == {LSPErrorCodes[expected]}
    # A pipe delivers the messages in several reads, and work may start after each.
    assert 1 <= connection.count_model_calls() - initial_count <= 25


def test_only_a_listing_for_newer_text_of_the_same_document_supersedes(eager_connection):
    connection = eager_connection
    connection.open_document(URI, SOURCE)
    connection.open_document("untitled:Other.java", SOURCE)
    requests = [connection.build_action_request(URI, line) for line in (2, 3)]
    other_request = connection.build_action_request("untitled:Other.java", 4)
    connection.send_messages(*requests, build_change(1), other_request)
    for number, request in enumerate([*requests, other_request]):
        [action, _] = connection.wait_for_response(request["id"])["result"]
        assert action["title"].startswith(f"Document method open{number} ")
