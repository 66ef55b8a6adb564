"""Standard output: the `--format` options, tables and colored diffs."""

import io
import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, TextIO

import typer

from glossator.errors import GlossatorError

_DIFF_HEADER = re.compile(rb'--- "?a/|\+\+\+ "?b/')
_BOLD = "1"
_DIFF_STYLES = {b"+": "32", b"-": "31", b"@": "36", b"\\": "2"}


class OutputFormat(StrEnum):
    """The `--format` values of a command that has no HTML output."""

    TEXT = "text"
    JSON = "json"


class PageFormat(StrEnum):
    """The `--format` values of a command that can print an HTML page."""

    TEXT = "text"
    JSON = "json"
    HTML = "html"


FormatOption = Annotated[OutputFormat, typer.Option("--format", help="The output format.")]
PageFormatOption = Annotated[PageFormat, typer.Option("--format", help="The output format.")]


def reject_html_on_terminal(output_format: PageFormat) -> None:
    """Raises `GlossatorError` if `output_format` is HTML and standard output is a terminal."""
    if output_format is PageFormat.HTML and sys.stdout.isatty():
        raise GlossatorError("--format html prints a page: add > page.html")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints `rows` with left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def format_diff(diff: bytes, encoding: str, stream: TextIO) -> bytes:
    """Returns the bytes to write to `stream` for `diff`, whose source lines are in `encoding`.

    For a terminal, the diff is colored and its control characters are escaped. For any other
    stream, it is unchanged.
    """
    if not stream.isatty():
        return diff
    use_color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    # Git splits lines inside UTF-16 code units, so such a file is shown as bytes.
    encoding = encoding if "\n".encode(encoding) == b"\n" else "ascii"
    output_lines = []
    for line in io.BytesIO(diff):
        line = line.removesuffix(b"\n").removesuffix(b"\r")
        if _DIFF_HEADER.match(line):
            style, text = _BOLD, os.fsdecode(line)
        else:
            style, text = _DIFF_STYLES.get(line[:1], ""), line.decode(encoding, "backslashreplace")
        text = "".join(map(_escape_control_character, text))
        output_lines.append(f"\x1b[{style}m{text}\x1b[0m\n" if use_color and style else f"{text}\n")
    return "".join(output_lines).encode(stream.encoding, "backslashreplace")


def _escape_control_character(char: str) -> str:
    is_safe = char.isprintable() or char == "\t" or unicodedata.category(char) == "Zs"
    return char if is_safe else repr(char)[1:-1]
