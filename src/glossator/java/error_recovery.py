"""Parses incomplete source, by blanking the lines that prevent the rest from parsing."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from glossator.errors import Problem, SourceError
from glossator.java import lexing
from glossator.java.parsing import JavaFile, parse_java

#: Each attempt fixes one kind of error, and costs one parse.
_MAX_ATTEMPTS = 4
_TAB_WIDTH = 4
_BARE_AT = re.compile(rb"@[\r\n]")

Span = tuple[int, int]


class RecoveredParse(NamedTuple):
    """A parsed file whose byte offsets equal those of the incomplete source."""

    file: JavaFile
    #: The first and last line of each blanked range.
    blanked_spans: tuple[Span, ...]
    problems: tuple[Problem, ...]


class _Token(NamedTuple):
    text: str
    line: int
    #: The first line of the statement or declaration that contains the token.
    statement_line: int


def parse_with_recovery(data: bytes) -> RecoveredParse:
    """Parses as much of the UTF-8 `data` as possible; raises `SourceError` if recovery fails."""
    blanked_spans: list[Span] = []
    errors: list[SourceError] = []
    while True:
        try:
            file = parse_java(data)
        except SourceError as error:
            errors.append(error)
            if (
                len(errors) > _MAX_ATTEMPTS
                or not error.line
                or not error.cause.startswith("syntax")
            ):
                raise errors[0] from None
            spans, suffix = _find_lines_to_blank(_split_lines(data), error.line)
        else:
            error_lines = [problem.line for problem in file.problems if problem.line]
            # After a bare `@`, the grammar reads even a keyword on a later line as the name.
            if _BARE_AT.search(data):
                error_lines += [
                    number
                    for number, line in enumerate(_split_lines(data), 1)
                    if line.strip() == "@"
                ]
            can_retry = error_lines and len(errors) < _MAX_ATTEMPTS
            spans, suffix = (
                _find_incomplete_statements(_split_lines(data), error_lines) if can_retry else [],
                b"",
            )
            if not spans:
                initial_problems = (
                    Problem(failure.cause, blanked_spans[0][0] if blanked_spans else failure.line)
                    for failure in errors[:1]
                )
                return RecoveredParse(
                    file, tuple(blanked_spans), (*initial_problems, *file.problems)
                )
            errors.append(SourceError("syntax error", spans[0][0]))
        blanked_spans += spans
        data = _blank_lines(data, spans) + suffix


def _find_lines_to_blank(lines: list[str], line: int) -> tuple[list[Span], bytes]:
    """Returns the spans to blank for an error on `line`, and the bytes to append."""
    line = min(line, len(lines))
    if unterminated := lexing.find_unterminated_token("".join(lines)):
        last = line
        while (
            unterminated[0][0] == "/" and last < len(lines) and lines[last].lstrip().startswith("*")
        ):
            last += 1
        return [(line, last)], b""
    unclosed, unopened = _find_unmatched_braces(lines)
    if len(unclosed) == len(unopened):
        return _find_incomplete_statements(lines, [line]) or [(line, line)], b""
    if len(unopened) > len(unclosed):
        return _include_leading_lines(
            lines, [(_find_block_start(lines, number), number) for number in unopened]
        ), b""
    # The members of a type that lacks its closing brace are kept.
    inner = [brace for brace in unclosed if _measure_indent(lines[brace.statement_line - 1])]
    return _include_leading_lines(
        lines, _find_indented_blocks(lines, inner)
    ), b"" if inner else b"\n}" * len(unclosed)


def _include_leading_lines(lines: list[str], spans: list[Span]) -> list[Span]:
    """Extends `spans` over preceding annotations and comments, so no later member gets them."""
    start_by_line: dict[int, int] = {}
    start = 1
    for previous, token in pairwise(_scan_code_tokens(lines)):
        start = (
            start
            if token.statement_line == previous.statement_line
            else min(previous.line + 1, token.statement_line)
        )
        start_by_line.setdefault(token.line, start)
    return [(start_by_line.get(first, first), last) for first, last in spans]


def _find_incomplete_statements(lines: list[str], error_lines: list[int]) -> list[Span]:
    """Finds the incomplete statements that the parser merges with the following code.

    These have a parenthesis that is still open at the end of their block. If there are none, they
    are the statements that end without a terminator just above one of `error_lines`.
    """
    open_brackets: list[_Token] = []
    unclosed, truncated, error_lines = [], [], sorted(error_lines)
    for previous, token in pairwise(_scan_code_tokens(lines)):
        if token.text in ("(", "{"):
            open_brackets.append(token)
        elif token.text == ")" and open_brackets and open_brackets[-1].text == "(":
            open_brackets.pop()
        elif token.text == "}":
            while open_brackets and (last := open_brackets.pop()).text == "(":
                unclosed.append(last)
        is_truncated = (
            token.statement_line != previous.statement_line and previous.text not in ";{}"
        )
        if is_truncated and bisect_left(error_lines, previous.statement_line) < bisect_right(
            error_lines, token.line
        ):
            truncated.append((previous.statement_line, previous.line))
    return (
        _include_leading_lines(lines, _find_indented_blocks(lines, unclosed))
        if unclosed
        else truncated
    )


def _find_unmatched_braces(lines: list[str]) -> tuple[list[_Token], list[int]]:
    """Returns the unmatched opening braces, and the lines of the unmatched closing braces.

    Counting shows only that a brace is missing. Indentation shows where.
    """
    indents = [0, *map(_measure_indent, lines)]
    #: Each open brace, with the minimum and maximum indent of its closing brace.
    pending: list[tuple[_Token, int, int]] = []
    unclosed, unopened = [], []
    for previous, token in pairwise(_scan_code_tokens(lines)):
        starts_line, indent = token.line > previous.line, indents[token.line]
        if previous.text == "{":
            min_indent = min(indents[previous.statement_line], indents[previous.line])
            has_body = starts_line and token.text != "}"
            max_indent = max(
                indents[previous.statement_line], indent - 1 if has_body else indents[previous.line]
            )
            pending.append((previous, min_indent, max_indent))
        if token.text == "}":
            while starts_line and pending and pending[-1][1] > indent:
                unclosed.append(pending.pop()[0])
            if pending and not (starts_line and pending[-1][2] < indent):
                pending.pop()
            else:
                unopened.append(token.line)
    return unclosed + [brace for brace, _, _ in pending], unopened


def _scan_code_tokens(lines: list[str]) -> Iterator[_Token]:
    """Yields each token that is not a comment, followed by an empty token.

    A statement continues on a line that is indented further, or that follows it directly.
    """
    line = line_end = statement_line = previous_line = depth = 0
    for token in lexing.scan_tokens("".join(lines)):
        while line_end <= token.start():
            line, line_end = line + 1, line_end + len(lines[line])
        if token.lastgroup == "comment":
            continue
        text = token[0]
        if statement_line and line > previous_line and text not in "{}":
            outdent = _measure_indent(lines[statement_line - 1]) - _measure_indent(lines[line - 1])
            statement_line = (
                0 if outdent > 0 or (outdent == 0 and line > previous_line + 1) else statement_line
            )
        depth = (depth if statement_line else 0) + (text == "(") - (text == ")")
        yield _Token(text, line, statement_line or line)
        is_last = text in "{}" or (text == ";" and depth <= 0)
        statement_line, previous_line = 0 if is_last else statement_line or line, line
    yield _Token("", line, line)


def _find_indented_blocks(lines: list[str], openings: list[_Token]) -> list[Span]:
    """Returns the span of the statement of each of `openings`, with the lines indented under it."""
    spans = []
    last = 0
    for opening in sorted(openings, key=lambda token: token.line):
        if opening.line <= last:
            continue
        indent, last = _measure_indent(lines[opening.statement_line - 1]), opening.line
        for index in range(opening.line, len(lines)):
            if lines[index].strip():
                if _measure_indent(lines[index]) <= indent:
                    break
                last = index + 1
        spans.append((opening.statement_line, last))
    return spans


def _find_block_start(lines: list[str], closing_line: int) -> int:
    """Returns the line that lacks the `{` for the `}` on `closing_line`, or else `closing_line`."""
    indent, has_body = _measure_indent(lines[closing_line - 1]), False
    for index in range(closing_line - 2, -1, -1):
        if lines[index].strip():
            if _measure_indent(lines[index]) <= indent:
                return index + 1 if has_body else closing_line
            has_body = True
    return closing_line


def _split_lines(data: bytes) -> list[str]:
    return [line.decode("utf-8", "replace") for line in data.splitlines(keepends=True)]


def _measure_indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(_TAB_WIDTH))


def _blank_lines(data: bytes, spans: list[Span]) -> bytes:
    lines = data.splitlines(keepends=True)
    blanked_until = 0
    for first, last in sorted(spans):
        for index in range(max(first - 1, blanked_until), last):
            lines[index] = re.sub(rb"[^\r\n]", b" ", lines[index])
        blanked_until = max(blanked_until, last)
    return b"".join(lines)
