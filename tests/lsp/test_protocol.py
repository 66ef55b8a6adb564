"""The base protocol, the lifecycle and the capability negotiation of LSP 3.17."""

import pytest
from connection import Connection, build_frame
from editor import COMMAND_CAPABILITIES, LITERAL_SUPPORT, Editor
from lsprotocol.types import Command, ErrorCodes

URI = "untitled:Box.java"
SOURCE = "/** A box. */\npublic class Box { private Box() {}\n    public int width;\n}\n"
REPORT_PARAMS = {"command": "glossator.report", "arguments": ["text"]}


@pytest.fixture(scope="module")
def connection():
    with Connection() as connection:
        connection.initialize()
        connection.open_document(URI, SOURCE)
        yield connection


def get_error_code(response):
    assert "result" not in response
    return response["error"]["code"]


@pytest.mark.parametrize("is_initialized", [False, True])
def test_exit_without_shutdown_has_exit_code_1(is_initialized):
    with Connection() as connection:
        if is_initialized:
            connection.initialize()
        connection.send_notification("exit")
        assert connection.wait_for_exit() == 1


def test_messages_outside_the_lifecycle_are_rejected():
    with Connection() as connection:
        connection.open_document(URI, SOURCE)
        for method in ("workspace/executeCommand", "shutdown", "unknown"):
            response = connection.send_request(method, REPORT_PARAMS)
            assert get_error_code(response) == ErrorCodes.ServerNotInitialized
        assert get_error_code(connection.send_request("initialize", {})) == ErrorCodes.InvalidParams

        connection.initialize()
        assert connection.list_actions(URI, 2) == []
        response = connection.send_request("initialize", {"capabilities": {}})
        assert get_error_code(response) == ErrorCodes.InvalidRequest

        assert connection.send_request("shutdown")["result"] is None
        connection.open_document(URI, SOURCE)
        for method in ("workspace/executeCommand", "shutdown", "initialize"):
            response = connection.send_request(method, REPORT_PARAMS)
            assert get_error_code(response) == ErrorCodes.InvalidRequest
        connection.send_notification("exit")
        assert connection.wait_for_exit() == 0
        assert [message for message in connection.received if "method" in message] == []


def test_each_pipelined_request_gets_one_response_before_exit():
    with Connection() as connection:
        connection.initialize()
        connection.open_document(URI, SOURCE)
        requests = [connection.build_action_request(URI, 2), connection.build_request("shutdown")]
        connection.send_messages(*requests, {"method": "exit"})
        assert connection.wait_for_exit() == 0
        response_ids = [message["id"] for message in connection.received if "id" in message]
        assert sorted(response_ids) == [1, 2, 3]


def test_truncated_input_ends_the_server():
    with Connection() as connection:
        connection.write_bytes(build_frame({"method": "exit"})[:-3])
        connection.process.stdin.close()
        assert (connection.wait_for_exit(), connection.received) == (0, [])


@pytest.mark.parametrize(
    ("message", "expected_id", "expected_code"),
    [
        (b"{not json", None, ErrorCodes.ParseError),
        (b'"\xff"', None, ErrorCodes.ParseError),
        (b"[]", None, ErrorCodes.InvalidRequest),
        (b'{"id": "a", "method": "shutdown"}', "a", ErrorCodes.InvalidRequest),
        ({"id": [], "method": "shutdown"}, None, ErrorCodes.InvalidRequest),
        ({"id": "a", "method": "$/unknown"}, "a", ErrorCodes.MethodNotFound),
        ({"id": "a", "method": "textDocument/hover"}, "a", ErrorCodes.MethodNotFound),
        ({"id": "a", "method": "exit"}, "a", ErrorCodes.MethodNotFound),
        ({"id": 0, "method": "textDocument/codeAction"}, 0, ErrorCodes.InvalidParams),
    ],
)
def test_an_invalid_request_gets_an_error(connection, message, expected_id, expected_code):
    connection.received.clear()
    connection.send_messages(message)
    assert get_error_code(connection.wait_for_response(expected_id)) == expected_code


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("codeAction/resolve", {"title": "Other", "data": {"uri": URI}}),
        ("codeAction/resolve", {"title": "Other", "data": 7}),
        ("workspace/executeCommand", {"command": "glossator.apply"}),
        ("workspace/executeCommand", {"command": "glossator.apply", "arguments": [{}]}),
        ("workspace/executeCommand", {"command": "unknown", "arguments": ["text"]}),
    ],
)
def test_invalid_action_data_gets_invalid_params(connection, method, params):
    assert get_error_code(connection.send_request(method, params)) == ErrorCodes.InvalidParams


def test_unknown_notifications_and_responses_are_ignored(connection):
    connection.wait_for_response(connection.send_request("$/unknown")["id"])
    connection.received.clear()
    connection.send_messages(
        {"method": "$/unknown"},
        {"method": "shutdown"},
        {"method": "$/cancelRequest", "params": {"id": "unknown"}},
        {"method": "workspace/didChangeConfiguration", "params": {"settings": {}}},
        {"id": "unknown", "result": None},
    )
    assert connection.list_actions(URI, 2)
    methods = [message.get("method") for message in connection.received]
    assert [method for method in methods if method != "textDocument/publishDiagnostics"] == [None]


def test_header_names_ignore_case(connection):
    request = connection.build_action_request(URI, 2)
    connection.write_bytes(build_frame(request).replace(b"Content-Length", b"content-length"))
    assert connection.wait_for_response(request["id"])["result"]


def test_unknown_enum_values_are_accepted():
    with Connection() as connection:
        capabilities = {
            "workspace": {"applyEdit": True, "symbol": {"symbolKind": {"valueSet": [99]}}}
        }
        connection.initialize(capabilities, initializationOptions={"jsonrpc": "2.0", "id": 1})
        connection.open_document(URI, SOURCE)
        [diagnostic] = connection.wait_for_method("textDocument/publishDiagnostics")["params"][
            "diagnostics"
        ]
        assert connection.list_actions(URI, 2, diagnostics=[{**diagnostic, "tags": [99]}])


def test_resolve_only_adds_properties(connection):
    for action in connection.list_actions(URI, 2):
        resolved = connection.send_request("codeAction/resolve", action)["result"]
        assert resolved.items() >= action.items()
        assert {"command"} <= resolved.keys() - action.keys() <= {"command", "edit"}


def test_a_client_without_literal_support_gets_commands():
    with Editor(capabilities=COMMAND_CAPABILITIES) as editor:
        assert editor.server.capabilities.code_action_provider is True
        actions = editor.list_actions(editor.open_document(URI, SOURCE), "width")
        assert [type(action) for action in actions] == [Command, Command]
        editor.run_action(actions[0])
        assert editor.get_marked_text(URI) == []
        assert editor.messages[-1].startswith("Glossator: Wrote 1 comment with confidence")


def test_a_client_that_cannot_receive_an_edit_gets_only_diagnostics():
    with Editor(capabilities={}) as editor:
        assert editor.list_actions(editor.open_document(URI, SOURCE), "width") == []
        assert editor.get_marked_text(URI) == [("missing-comment", "width")]


def test_a_client_without_data_support_gets_the_edit_at_once():
    support = {**LITERAL_SUPPORT, "resolveSupport": {"properties": ["edit"]}}
    with Editor(capabilities={"textDocument": {"codeAction": support}}) as editor:
        [action] = editor.list_actions(
            editor.open_document(URI, SOURCE), "width", only=["quickfix"]
        )
        assert action.edit and action.data is None


@pytest.mark.parametrize(
    "response", [{"result": {"applied": False}}, {"error": {"code": -32603, "message": "failed"}}]
)
def test_a_rejected_edit_is_reported(connection, response):
    [action] = connection.list_actions(URI, 2, only=["quickfix"])
    connection.received.clear()
    params = {"command": "glossator.apply", "arguments": [action["data"]]}
    connection.send_messages(
        request := connection.build_request("workspace/executeCommand", params)
    )
    connection.send_messages(
        {"id": connection.wait_for_method("workspace/applyEdit")["id"], **response}
    )
    assert connection.wait_for_response(request["id"])["result"] is None
    [message] = connection.get_params("window/showMessage")
    assert message["message"] == "Glossator: The editor did not apply the comments."


def test_an_untitled_document_uses_the_settings_of_the_workspace_folder(tmp_path):
    (tmp_path / ".glossator.toml").write_text("visibility = 'private'\n")
    with Connection() as connection:
        connection.initialize(workspaceFolders=[{"uri": tmp_path.as_uri(), "name": "project"}])
        connection.open_document(URI, SOURCE.replace("public int", "private int"))
        assert connection.wait_for_method("textDocument/publishDiagnostics")["params"][
            "diagnostics"
        ]
