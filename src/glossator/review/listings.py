"""The code listing of one declaration, in which lines far from the relevant ones are omitted."""

import textwrap
from collections.abc import Collection
from itertools import groupby

from glossator.java.lexing import LINE_END
from glossator.review.highlighting import HighlightedText

#: A line's number, runs and role, or the count of omitted lines.
Row = tuple[int, list[str], str] | int

#: The number of lines shown before and after a relevant line when code is abridged.
_CONTEXT_LINES = 2
#: Some data sets put a whole method on one line.
_MAX_LINE_LENGTH = 5000


def build_listing(
    code: str,
    max_lines: int,
    *,
    first_line: int = 1,
    snippet: tuple[int, int] | None = None,
    context: Collection[int] = (),
    unread_from: tuple[int, int] | None = None,
) -> list[Row]:
    """Returns the rows of `code`, numbered from `first_line`.

    Code of more than `max_lines` lines is abridged to about that many from the start of `snippet`
    (or of the code), plus the first line and the `context` lines. `unread_from` is the line and
    the offset in that line at which the model's input was truncated: the rest of the snippet (or
    of the code) is marked as unread.
    """
    # A declaration's text starts at its first token, so only the later lines are indented.
    code = LINE_END.sub("\n", code)
    head, newline, rest = code.partition("\n")
    text = HighlightedText.from_code(head + newline + textwrap.dedent(rest))
    spans = dict(enumerate(text.iterate_line_spans(), first_line))
    start_line, last_line = snippet or (first_line, first_line + max_lines - 1)
    roles = dict.fromkeys(context, "context")
    if snippet:
        roles |= {
            line_number: "described"
            for line_number in spans
            if start_line <= line_number <= last_line
        }
    relevant_lines = [
        first_line,
        *context,
        *range(start_line, min(last_line + 1, start_line + max_lines)),
    ]
    unread_lines, unread_start = range(0), 0
    if unread_from:
        line, offset = unread_from
        relevant_lines.append(line)
        unread_lines = range(line, last_line + 1 if snippet else first_line + len(spans))
        # Counted from the end of the line, because the indentation was removed.
        unread_start = spans[line][1] - len(code.split("\n")[line - first_line][offset:])

    def build_row(line_number: int) -> Row:
        row = text.get_slice(*spans[line_number])
        if line_number in unread_lines:
            row = row.mark_unread(max(unread_start - spans[line_number][0], 0))
        return line_number, row.encode_runs(_MAX_LINE_LENGTH), roles.get(line_number, "")

    visible_lines = {
        line_number + distance
        for line_number in relevant_lines
        for distance in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)
    }
    rows: list[Row] = []
    for is_visible, line_numbers in groupby(
        spans, lambda line_number: len(spans) <= max_lines or line_number in visible_lines
    ):
        if is_visible:
            rows += map(build_row, line_numbers)
        else:
            rows.append(len(list(line_numbers)))
    return rows
