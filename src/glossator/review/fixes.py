"""One file's data for the review page of `check`: each fix, as its lines before and after."""

import io
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import Any

from glossator.check.repairing import FileRepair, Fix
from glossator.edit.diffs import split_at_lines
from glossator.edit.insertions import Replacement, Splice
from glossator.java.sites import Kind
from glossator.review.highlighting import ADDED, REMOVED, HighlightedText
from glossator.review.proposals import build_patch_data
from glossator.review.storage_keys import compute_digest

#: The most lines that are shown above a fix, and of the code that its comment describes.
_MAX_LINES_ABOVE, _MAX_CODE_LINES = 8, 16
#: The comparison takes quadratic time, so a longer fix is marked as a whole.
_MAX_COMPARED_WORDS = 2_000
_WORD = re.compile(r"\w+|\s+|.")


def build_fix_record(name: str, repair: FileRepair) -> dict[str, Any]:
    """Returns the page's data for `repair`, whose file has the path `name` in the patch."""
    raw, view = repair.source.raw, _RepairView(repair)
    rows = io.BytesIO(raw).readlines()
    row_starts = list(accumulate(map(len, rows[:-1]), initial=0))
    proposals = [
        view.build_proposal(fix) | {"insertions": list(_locate_splice(fix.splice, raw, row_starts))}
        for fix in repair.fixes
    ]
    return build_patch_data(name, repair.build_diff(name), rows) | {"proposals": proposals}


def compute_fix_keys(name: str, repair: FileRepair) -> list[dict[str, str]]:
    """For each fix, a digest of its findings (`siteKey`) and one of its text (`textKey`)."""
    keys, counts = [], Counter[object]()
    for splice, findings in repair.fixes:
        site = name, *(finding.key for finding in findings)
        counts[site] += 1
        words = splice.content.decode("latin-1").split()
        keys.append(
            {"siteKey": compute_digest((site, counts[site])), "textKey": compute_digest(words)}
        )
    return keys


def _locate_splice(
    splice: Splice, raw: bytes, row_starts: list[int]
) -> Iterator[tuple[int, int, str, int]]:
    """Yields the row, the column, the new bytes and the removed byte count of each part."""
    if b"\n" in raw[splice.offset : splice.end]:  # In UTF-16, a row starts inside a character.
        start = row_starts[bisect_right(row_starts, splice.offset) - 1]
        splice = Replacement(start, raw[start : splice.offset] + splice.content, splice.end)
    for row, part in split_at_lines(splice, row_starts):
        yield row, part.offset, part.content.decode("latin-1"), part.end - part.offset


class _RepairView:
    """The decoded text of a file that has fixes."""

    def __init__(self, repair: FileRepair) -> None:
        raw, self._encoding = repair.source.raw, repair.source.encoding
        bounds = (offset for fix in repair.fixes for offset in (fix.splice.offset, fix.splice.end))
        offsets = [0, *bounds, len(raw)]
        segments = [
            raw[start:end].decode(self._encoding, "replace") for start, end in pairwise(offsets)
        ]
        self._positions = dict(zip(offsets[1:], accumulate(map(len, segments)), strict=True))
        self._code = HighlightedText.from_code("".join(segments))
        self._spans = list(self._code.iterate_line_spans())

    def build_proposal(self, fix: Fix) -> dict[str, Any]:
        """Returns the record of `fix`, with the rows of the listings `before` and `after`."""
        finding = fix.findings[0]
        start, end = self._positions[fix.splice.offset], self._positions[fix.splice.end]
        first = line = self._find_line_number(start)
        while first > max(line - _MAX_LINES_ABOVE, 1) and self._is_comment(first - 1):
            first -= 1
        code_line_count = 1 if finding.kind == Kind.TYPE else _MAX_CODE_LINES
        last = min(finding.end_line, finding.line + code_line_count - 1, len(self._spans))
        last = max(last, self._find_line_number(end - 1))
        above = self._code.get_slice(self._spans[first - 1][0], start)
        below = self._code.get_slice(end, max(end, self._spans[last - 1][1]))
        new_text = fix.splice.content.decode(self._encoding, "replace")
        old, new = _mark_differences(self._code.get_slice(start, end), new_text)
        return {
            "kind": "fix",
            "name": finding.name,
            "confidence": 1,
            "text": "\n".join(item.repair.title for item in fix.findings if item.repair),
            "findings": [f"{item.message} [{item.rule}]" for item in fix.findings],
            "line": line,
            "before": _build_rows(first, above, old, below),
            "after": _build_rows(first, above, new, below),
        }

    def _find_line_number(self, position: int) -> int:
        return bisect_right(self._spans, position, key=lambda span: span[0])

    def _is_comment(self, line: int) -> bool:
        return self._code.get_slice(*self._spans[line - 1]).is_comment()


def _mark_differences(
    old: HighlightedText, new_text: str
) -> tuple[HighlightedText, HighlightedText]:
    """Returns `old` with its removed words marked, and `new_text` with its added words marked."""
    words = _WORD.findall(old.text), _WORD.findall(new_text)
    if len(words[0]) > _MAX_COMPARED_WORDS:
        words = [old.text], [new_text]
    old_starts, new_starts = (list(accumulate(map(len, part), initial=0)) for part in words)
    old_styles, new_styles = [], []
    for operation, *indexes in SequenceMatcher(None, *words).get_opcodes():
        styles = old.styles[old_starts[indexes[0]] : old_starts[indexes[1]]]
        added_length = new_starts[indexes[3]] - new_starts[indexes[2]]
        old_styles.append(styles if operation == "equal" else REMOVED * len(styles))
        new_styles.append(styles if operation == "equal" else ADDED * added_length)
    return old._replace(styles="".join(old_styles)), HighlightedText(new_text, "".join(new_styles))


def _build_rows(first_line: int, *parts: HighlightedText) -> list[tuple[int, list[str]]]:
    text = HighlightedText(*map("".join, zip(*parts, strict=True)))
    return [
        (line, text.get_slice(*span).encode_runs())
        for line, span in enumerate(text.iterate_line_spans(), first_line)
    ]
