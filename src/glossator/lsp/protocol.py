"""The parts of LSP 3.17's base protocol and lifecycle that pygls leaves to the server."""

import asyncio
import os
import sys
import threading
from contextlib import suppress
from enum import EnumType
from typing import Any, BinaryIO, override

from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcMethodNotFound,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, default_converter

_READ_SIZE = 1 << 20


def create_converter() -> Converter:
    """Returns pygls's converter, changed to accept the enum values of later LSP versions."""
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    for enum_type in vars(types).values():
        if isinstance(enum_type, EnumType):
            converter.register_structure_hook(
                enum_type, lambda value, cls: cls(value) if value in cls else value
            )
    return converter


class Protocol(LanguageServerProtocol):
    """Sends exactly one response for each request, including an invalid or ill-timed one."""

    def __init__(self, server: LanguageServer, converter: Converter) -> None:
        super().__init__(server, converter)
        self._stop_event = threading.Event()
        self._exit_code = 0

    async def serve_streams(self, input_descriptor: int, output: BinaryIO) -> int:
        """Handles messages until `exit` or the end of the input, and returns the exit code."""
        # A handler must read its document before the next buffered message changes it.
        asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
        self.set_writer(StdoutWriter(output))
        reader = _InputReader(input_descriptor)
        with suppress(asyncio.IncompleteReadError):
            await run_async(self._stop_event, reader, self, error_handler=self._send_parse_error)
        return self._exit_code

    def structure_params[Params](self, value: object, cls: type[Params]) -> Params:
        """Converts the JSON `value` to `cls`; raises `JsonRpcInvalidParams` on a mismatch."""
        try:
            return self._converter.structure(value, cls)
        except Exception as error:
            raise JsonRpcInvalidParams(f"the value is not a valid {cls.__name__}") from error

    @override
    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        """Returns `data` unchanged: `handle_message` converts it, and can respond if that fails."""
        return data

    @override
    def handle_message(self, message: Any) -> None:
        """Validates and dispatches the JSON value `message`."""
        try:
            match message:
                case {"jsonrpc": "2.0", "method": str(), "id": int() | str()}:
                    super().handle_message(self._structure_call(message))
                case {"jsonrpc": "2.0", "method": types.EXIT}:
                    self._exit_code = 0 if self._shutdown else 1
                    self._stop_event.set()
                case {"jsonrpc": "2.0", "method": str()} if "id" not in message:
                    with suppress(JsonRpcException):  # A notification never gets a response.
                        super().handle_message(self._structure_call(message))
                case {"jsonrpc": "2.0"} if "result" in message or "error" in message:
                    with suppress(JsonRpcException):
                        super().handle_message(super().structure_message(message))
                case _:
                    raise JsonRpcInvalidRequest("the value is not a JSON-RPC 2.0 message")
        except JsonRpcException as error:
            self._send_error(message.get("id") if isinstance(message, dict) else None, error)

    def _structure_call(self, message: dict[str, Any]) -> Any:
        """Converts a request or notification; raises `JsonRpcException` if it is not allowed."""
        method, is_initialized = message["method"], self._workspace is not None
        if self._shutdown:
            raise JsonRpcInvalidRequest(f"received {method} after shutdown")
        if method == types.INITIALIZE and is_initialized:
            raise JsonRpcInvalidRequest("received initialize a second time")
        if method != types.INITIALIZE and not is_initialized:
            raise JsonRpcServerNotInitialized(f"received {method} before initialize")
        message_type = self.get_message_type(method)
        if message_type is None or ("id" in message) != hasattr(message_type, "id"):
            raise JsonRpcMethodNotFound.of(method)
        if method != types.CANCEL_REQUEST:
            self._get_handler(method)  # Raises `JsonRpcMethodNotFound`.
        return self.structure_params(message, message_type)

    def _send_parse_error(self, error: Exception, _source: object) -> None:
        self._send_error(None, JsonRpcParseError.of(error))

    def _send_error(self, request_id: object, error: JsonRpcException) -> None:
        response_id = request_id if isinstance(request_id, int | str) else None
        self._send_data(
            {"jsonrpc": self.VERSION, "id": response_id, "error": error.to_response_error()}
        )


class _InputReader(asyncio.StreamReader):
    """Reads all available input at once, so a cancellation overtakes the work that it cancels.

    pygls's reader switches threads for each header line, and falls behind while a worker holds
    the interpreter lock.
    """

    def __init__(self, descriptor: int) -> None:
        super().__init__(limit=sys.maxsize)
        arguments = (descriptor, asyncio.get_running_loop())
        threading.Thread(target=self._feed_input, args=arguments, daemon=True).start()

    @override
    async def readline(self) -> bytes:
        """Returns a header line in the case that pygls expects; header names ignore case."""
        return (await super().readline()).title()

    def _feed_input(self, descriptor: int, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop is closed after `exit`.
            with suppress(OSError):
                while data := os.read(descriptor, _READ_SIZE):
                    loop.call_soon_threadsafe(self.feed_data, data)
            loop.call_soon_threadsafe(self.feed_eof)
