"""`annotate --write -` never empties an editor's buffer, and bad numbers are refused."""

import math

import pytest

from glossator import GlossatorError
from glossator.java.parsing import MAX_BYTES

SOURCE = b"public class Gate {}\r\n// caf\xe9"


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        (["--min-confidence", "92"], {}),
        (["--width", "wide"], {}),
        (["--unknown"], {}),
        (["--since", "HEAD"], {}),
        (["--model", "absent"], {}),
        (["--encoding", "ascii"], {}),
        ([], {".glossator.toml": "min-confidence = nan"}),
        ([], {".editorconfig": "[*"}),
    ],
)
def test_failure_echoes_the_input(run, tmp_path, arguments, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = run("annotate", "--write", "-", *arguments, input=SOURCE, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, SOURCE)
    assert b"Traceback" not in result.stderr


def test_input_past_the_size_limit_is_echoed_whole(run):
    source = b"\n" * MAX_BYTES + SOURCE
    result = run("annotate", "--write", "-", input=source)
    assert (result.returncode, result.stdout == source) == (2, True)


@pytest.mark.parametrize("value", [math.nan, math.inf, -0.1, 92, "0.5", True])
def test_api_refuses_a_confidence_outside_its_range(glossator, tmp_path, value):
    for call in (
        lambda: glossator.annotate(SOURCE, min_confidence=value),
        lambda: glossator.annotate_files(tmp_path, min_confidence=value),
        lambda: glossator.explain(SOURCE, 1, min_confidence=value),
    ):
        with pytest.raises(GlossatorError, match=r"min_confidence must be .* between 0 and 1, got"):
            call()
