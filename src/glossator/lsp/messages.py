"""Messages to the user, sent as `window/showMessage` notifications."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lsprotocol import types

from glossator.errors import GlossatorError, Problem

_COMMAND_LINE_ADVICE = re.compile(r"(;|;? or) pass --.*")


class Notifier:
    """Shows messages in the editor. Any thread may use it."""

    def __init__(self, send: Callable[[types.ShowMessageParams], None]) -> None:
        self._send = send
        self._shown_errors: set[str] = set()

    def show_info(self, message: str) -> None:
        """Shows `message` at the information level."""
        self._show_message(message, types.MessageType.Info)

    def show_warning(self, message: str) -> None:
        """Shows `message` at the warning level."""
        self._show_message(message, types.MessageType.Warning)

    @contextmanager
    def report_errors(self, *, once: bool, suffix: str = "") -> Iterator[None]:
        """Suppresses a user error raised in the block, and shows its message followed by `suffix`.

        With `once`, a message is not repeated. That is for errors that recur at each keystroke.
        """
        try:
            yield
        except (GlossatorError, OSError) as error:
            message = _describe_error(error) + suffix
            if not (once and message in self._shown_errors):
                self._shown_errors.add(message)
                self._show_message(message, types.MessageType.Error)

    def _show_message(self, message: str, level: types.MessageType) -> None:
        self._send(types.ShowMessageParams(level, f"Glossator: {message}"))


def _describe_error(error: GlossatorError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return Problem.from_error(error).at(error.filename)
    return _COMMAND_LINE_ADVICE.sub("", str(error))
