"""Diffs written to a pseudo-terminal and to a file."""

import os
import re

import pytest

from glossator.cli.output import format_diff

DIFF = b"--- a/A.java\n+++ b/A.java\n@@ -1,2 +1,2 @@\n-old\r\n+new\r\n \tsame\r\n"


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    controller_fd, terminal_fd = pytest.importorskip("pty").openpty()
    with os.fdopen(controller_fd), os.fdopen(terminal_fd, "w", encoding="utf-8") as stream:
        yield stream


def test_terminal_output_is_colored(terminal):
    assert format_diff(DIFF, "utf-8", terminal).split(b"\n") == [
        b"\x1b[1m--- a/A.java\x1b[0m",
        b"\x1b[1m+++ b/A.java\x1b[0m",
        b"\x1b[36m@@ -1,2 +1,2 @@\x1b[0m",
        b"\x1b[31m-old\x1b[0m",
        b"\x1b[32m+new\x1b[0m",
        b" \tsame",
        b"",
    ]


def test_file_output_is_unchanged(tmp_path):
    with (tmp_path / "patch").open("w") as stream:
        assert format_diff(DIFF + b" \x1b\xe9\n", "utf-8", stream) == DIFF + b" \x1b\xe9\n"


@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_control_characters_are_escaped_without_color(terminal, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    diff = "+// \x1b[2J\x07\r\x9b\u202e é\u3000".encode() + b"\x9b\n"
    output = format_diff(diff, "utf-8", terminal).decode()
    assert output == "+// \\x1b[2J\\x07\\r\\x9b\\u202e é\u3000\\x9b\n"


def test_code_uses_the_source_encoding_and_paths_the_file_system_encoding(terminal):
    diff = os.fsencode("--- a/é.java\n") + " // 表示\n".encode("shift_jis")
    assert (
        format_diff(diff, "shift_jis", terminal).decode()
        == "\x1b[1m--- a/é.java\x1b[0m\n // 表示\n"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "shift_jis", "utf-16-le", "iso2022_jp"])
def test_no_byte_becomes_a_control_character(terminal, encoding):
    starts = (b"+", b" ", b"--- a/", b"+\xc2")
    diff = b"".join(start + bytes([byte]) + b"x\n" for start in starts for byte in range(256))
    output = re.sub(r"\x1b\[\d+m", "", format_diff(diff, encoding, terminal).decode())
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", output)
