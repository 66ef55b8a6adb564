"""`annotate --format html`, and the diff on a terminal, through the real command."""

import os
import subprocess
import sys

import pytest

from glossator.review.page import review_page

CODE = b"public class Gate {\n    // \x1b[2J\n}\n"


def test_the_command_prints_the_page_and_changes_nothing(run, glossator, tmp_path):
    (tmp_path / "Gate.java").write_bytes(CODE)
    annotation = glossator.annotate(CODE, min_confidence=0)
    for path, name in (("Gate.java", "Gate.java"), ("-", "stdin.java")):
        result = run(
            "annotate", path, "--format=html", "--min-confidence=0", cwd=tmp_path, input=CODE
        )
        assert (result.returncode, result.stdout) == (
            0,
            b"".join(review_page([(name, annotation)])),
        )
        assert result.stderr.startswith(b"Proposed 1 comment")
    assert run("annotate", ".", "--format=html", "--write", cwd=tmp_path).returncode == 2
    assert (tmp_path / "Gate.java").read_bytes() == CODE


def test_terminal_diff_is_colored_and_escapes_control_characters():
    controller_fd, terminal_fd = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "glossator", "annotate", "-", "--min-confidence=0"]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with os.fdopen(controller_fd, "rb") as reader, os.fdopen(terminal_fd, "wb") as output:
        subprocess.run(command, input=CODE, stdout=output, env=environment, check=True)
        os.write(terminal_fd, b"END\n")
        received = b"".join(iter(reader.readline, b"END\r\n"))
    assert b"\x1b[32m+/**" in received
    assert b"// \\x1b[2J" in received
