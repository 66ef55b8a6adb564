"""One file's data for the review page: the text to show, and the bytes that a patch needs.

Text is indexed by Java's lines, from 1. Bytes are indexed by git's lines (rows), from 0, and are
serialized as strings with one character per byte.
"""

import io
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from glossator.annotate.results import Action, Annotation, Comment
from glossator.edit.diffs import split_at_lines
from glossator.java.sites import Kind
from glossator.review.highlighting import HighlightedText

#: The number of lines shown before and after a proposal.
_CONTEXT_LINES = 3
#: The maximum number of lines shown of a proposal's code, and of its existing comment.
_MAX_LINES = 24
_HUNK = re.compile(rb"^@@ -(\d+),(\d+) ", re.MULTILINE)
_WHOLE_COMMENT = re.compile(
    r"(?P<indent>[ \t]*)(?P<opener>/\*\*|///?).*?(?P<ending>\r\n|\r|\n)", re.DOTALL
)


def build_file_record(name: str, annotation: Annotation) -> dict[str, Any]:
    """Returns the page's data for `annotation`, whose path in the patch is `name`."""
    view = _FileView(annotation)
    lines = io.BytesIO(annotation.source.raw).readlines()
    starts = [0, *accumulate(map(len, lines[:-1]))]

    def locate_splices(comment: Comment) -> Iterator[tuple[int | str, ...]]:
        """Yields the row, the column, the bytes and, if any are removed, their count."""
        for splice in comment.insertions:
            for row, part in split_at_lines(splice, starts):
                removed_counts = [part.end - part.offset] if part.end > part.offset else []
                yield row, part.offset, part.content.decode("latin-1"), *removed_counts

    proposals = [
        view.build_proposal(comment) | {"insertions": list(locate_splices(comment))}
        for comment in annotation.comments
    ]
    patch_data = build_patch_data(name, annotation.diff(name), lines)
    return patch_data | {"lines": view.lines, "proposals": proposals}


def build_patch_data(name: str, diff: bytes, rows: Sequence[bytes]) -> dict[str, Any]:
    """Returns the header and those `rows` of the file `name` that a part of `diff` can need."""
    hunks = (
        range(int(start) - 1, int(start) - 1 + int(length)) for start, length in _HUNK.findall(diff)
    )
    return {
        "name": name,
        "header": diff[: diff.index(b"\n@@ ") + 1].decode("latin-1"),
        "bytes": {row: rows[row].decode("latin-1") for hunk in hunks for row in hunk},
    }


class _FileView:
    """The decoded text of a file. `lines` collects the lines that its proposals show."""

    def __init__(self, annotation: Annotation) -> None:
        raw, self._encoding = annotation.source.raw, annotation.source.encoding
        bounds = (offset for item in annotation.insertions for offset in (item.offset, item.end))
        offsets = [0, *sorted(bounds), len(raw)]
        segments = [self._decode_bytes(raw[start:end]) for start, end in pairwise(offsets)]
        segments[0] = segments[0].removeprefix("\ufeff")
        self._positions = dict(zip(offsets[1:], accumulate(map(len, segments)), strict=True))
        self._code = HighlightedText.from_code("".join(segments))
        self._spans = list(self._code.iterate_line_spans())
        self.lines: dict[int, list[str]] = {}

    def build_proposal(self, comment: Comment) -> dict[str, Any]:
        """Returns the record of `comment`: with `layout` if it is new, `after` if it is not."""
        additions = [
            (
                self._positions[item.offset],
                self._decode_bytes(item.content),
                self._positions[item.end],
            )
            for item in comment.insertions
        ]
        first_line, last_line = self._compute_line_range(comment, additions)
        for line_number in range(first_line, last_line + 1):
            if line_number not in self.lines:
                self.lines[line_number] = self._get_line(line_number).encode_runs()
        record = {
            "kind": comment.kind,
            "name": comment.name,
            "confidence": comment.confidence,
            "text": comment.text,
            "line": comment.line,
            "endLine": comment.end_line,
            "first": first_line,
            "last": last_line,
        }
        if comment.informative:
            record["informative"] = True
        if comment.action is Action.ADD:
            return record | {"layout": self._compute_layout(additions)}
        start, end = self._spans[first_line - 1][0], self._spans[last_line - 1][1]
        after = self._code.get_slice(start, end).replace_text(
            [(offset - start, added, stop - start) for offset, added, stop in additions]
        )
        if not comment.is_completion:
            record["action"] = comment.action
        return record | {
            "after": [after.get_slice(*span).encode_runs() for span in after.iterate_line_spans()]
        }

    def _compute_line_range(
        self, comment: Comment, additions: list[tuple[int, str, int]]
    ) -> tuple[int, int]:
        """Returns the first and last line to show, including all that a completion changes."""
        first_changed, last_changed = (
            self._find_line_number(additions[0][0]),
            self._find_line_number(additions[-1][2]),
        )
        end = comment.end_line + (_CONTEXT_LINES if comment.kind is Kind.SNIPPET else 0)
        limit = min(comment.line + _MAX_LINES - 1, len(self._spans))
        if comment.action is not Action.ADD:
            return self._find_comment_start(first_changed), max(min(end, limit), last_changed)
        return max(first_changed - _CONTEXT_LINES, 1), min(max(end, last_changed), limit)

    def _compute_layout(self, additions: list[tuple[int, str, int]]) -> dict[str, Any]:
        """Returns the position and format of a new comment. Other insertions are blank lines."""
        [(index, match)] = (
            (index, match)
            for index, (_, added, _) in enumerate(additions)
            if (match := _WHOLE_COMMENT.fullmatch(added))
        )
        blank_lines = [self._find_line_number(offset) for offset, _, _ in additions]
        comment_line = blank_lines.pop(index)
        return match.groupdict() | {
            "insertion": index,
            "above": comment_line,
            "blanks": blank_lines,
        }

    def _find_comment_start(self, line: int) -> int:
        first_line = line
        while (
            first_line > max(line - _MAX_LINES, 1) and self._get_line(first_line - 1).is_comment()
        ):
            first_line -= 1
        return first_line

    def _get_line(self, line_number: int) -> HighlightedText:
        return self._code.get_slice(*self._spans[line_number - 1])

    def _find_line_number(self, position: int) -> int:
        return bisect_right(self._spans, position, key=lambda span: span[0])

    def _decode_bytes(self, content: bytes) -> str:
        return content.decode(self._encoding, "replace")
