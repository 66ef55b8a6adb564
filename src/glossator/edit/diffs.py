"""Builds unified diffs for `git apply` directly from insertions."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from glossator.edit.insertions import Splice, apply_insertions, build_splice

_CONTEXT_LINE_COUNT = 3
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f"\\]')


def build_unified_diff(name: str, original: bytes, insertions: Sequence[Splice]) -> bytes:
    """Returns the patch for the file `name`, in its own encoding; empty without `insertions`."""
    if not insertions:
        return b""
    lines = _LINE.findall(original)
    changes = _build_changed_lines(lines, insertions)
    output = [b"--- %s\n+++ %s\n" % (_format_path(f"a/{name}"), _format_path(f"b/{name}"))]
    shift = 0
    for start, end in _find_hunks(sorted(changes), len(lines)):
        body = []
        for index in range(start, end):
            old = lines[index]
            new_lines = changes.get(index, [old])
            # After a byte-order mark, or where lines do not end in LF, git sees a changed line.
            if new_lines[-1:] == [old]:
                body += [*(b"+" + line for line in new_lines[:-1]), b" " + old]
            else:
                body += [b"-" + old, *(b"+" + line for line in new_lines)]
        new_line_count = sum(not line.startswith(b"-") for line in body)
        output.append(
            b"@@ -%d,%d +%d,%d @@\n" % (start + 1, end - start, start + 1 + shift, new_line_count)
        )
        output += (
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
            for line in body
        )
        shift += new_line_count - (end - start)
    return b"".join(output)


def _build_changed_lines(
    lines: list[bytes], insertions: Sequence[Splice]
) -> dict[int, list[bytes]]:
    """Maps the index of each line that `insertions` change to the lines that replace it."""
    by_line = defaultdict(list)
    starts = list(accumulate(map(len, lines[:-1]), initial=0))
    for insertion in insertions:
        for index, part in split_at_lines(insertion, starts):
            by_line[index].append(part)
    changes = {index: apply_insertions(lines[index], parts) for index, parts in by_line.items()}
    # A line that has lost its line feed joins the next one.
    for index in sorted(by_line):
        text = changes[index]
        if (unterminated := text[text.rfind(b"\n") + 1 :]) and index + 1 < len(lines):
            changes[index] = text.removesuffix(unterminated)
            changes[index + 1] = unterminated + changes.get(index + 1, lines[index + 1])
    return {index: _LINE.findall(text) for index, text in changes.items()}


def split_at_lines(splice: Splice, line_starts: Sequence[int]) -> Iterator[tuple[int, Splice]]:
    """Yields the index of each line that `splice` changes, and its part, relative to that line.

    The last of those lines gets the content.
    """
    first = bisect_right(line_starts, splice.offset) - 1
    last = max(bisect_right(line_starts, splice.end - 1) - 1, first)
    for index in range(first, last + 1):
        start = line_starts[index]
        content, end = (
            (splice.content, splice.end) if index == last else (b"", line_starts[index + 1])
        )
        yield index, build_splice(max(splice.offset - start, 0), content, end - start)


def _find_hunks(changed_indexes: list[int], line_count: int) -> Iterator[tuple[int, int]]:
    start, end = (
        max(changed_indexes[0] - _CONTEXT_LINE_COUNT, 0),
        changed_indexes[0] + _CONTEXT_LINE_COUNT,
    )
    for index in changed_indexes[1:]:
        if index - _CONTEXT_LINE_COUNT > end:
            yield start, end
            start = index - _CONTEXT_LINE_COUNT
        end = index + _CONTEXT_LINE_COUNT
    yield start, min(end, line_count)


def _format_path(path: str) -> bytes:
    name = os.fsencode(path)
    if _NEEDS_QUOTING.search(name):
        return b'"%s"' % _NEEDS_QUOTING.sub(lambda match: b"\\%03o" % match[0][0], name)
    return name + b"\t" if b" " in name else name
