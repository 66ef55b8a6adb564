"""The `glossator lsp` command."""

import io
import os
import signal
import sys
from typing import Annotated, Any

import typer

from glossator.cli.console import EXIT_ERROR, ModelOption
from glossator.cli.llm import (
    LlmAllowRemoteOption,
    LlmConcurrencyOption,
    LlmModelOption,
    LlmTimeoutOption,
    LlmUrlOption,
    create_llm_client,
)


class _ProtocolStream(io.FileIO):
    """Exits on a broken pipe, where pygls would log a traceback for each response."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            os._exit(EXIT_ERROR)


def lsp(
    model: ModelOption = None,
    llm_url: LlmUrlOption = None,
    llm_model: LlmModelOption = None,
    llm_allow_remote: LlmAllowRemoteOption = False,
    llm_concurrency: LlmConcurrencyOption = None,
    llm_timeout: LlmTimeoutOption = None,
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Has no effect: stdio is the only transport.")
    ] = False,
) -> None:
    """Run the language server on standard input and output."""
    llm = create_llm_client(llm_url, llm_model, llm_allow_remote, llm_concurrency, llm_timeout)
    # Any other write to standard output, including one by native code, would corrupt the protocol.
    protocol_stream = io.BufferedWriter(_ProtocolStream(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # The server has no persistent state, so it exits without joining its threads.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from glossator.lsp.server import Server

    os._exit(Server(model, llm).serve_streams(sys.stdin.fileno(), protocol_stream))
