"""Applies the repairs of a file's findings, and checks the result again until none is left."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from glossator.check.findings import FileReport, Finding, FindingKey
from glossator.edit.diffs import build_unified_diff
from glossator.edit.file_writer import replace_source
from glossator.edit.insertions import Replacement, Splice, apply_insertions, sort_insertions
from glossator.edit.repair_verification import verify_repairs
from glossator.java.parsing import JavaFile, parse_java
from glossator.project.source_file import DecodedSource

#: A repair that overlaps another waits for the next pass, and one repair can reveal another.
_MAX_PASS_COUNT = 10


class Fix(NamedTuple):
    """The repairs of adjacent lines, which can be applied independently of any other `Fix`."""

    #: Replaces whole lines.
    splice: Splice
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class FileRepair:
    """The fixes of one file. They have passed the safety check."""

    source: DecodedSource
    #: In source order, with offsets into `source.raw`.
    fixes: tuple[Fix, ...]
    #: The result of checking the repaired file.
    report: FileReport

    @cached_property
    def findings(self) -> list[Finding]:
        """The repaired findings."""
        return [finding for fix in self.fixes for finding in fix.findings]

    def build_diff(self, name: str) -> bytes:
        """Returns a patch for `git apply`, in which the file is called `name`."""
        return build_unified_diff(name, self.source.raw, [fix.splice for fix in self.fixes])

    def write(self, path: Path) -> None:
        """Replaces `path` atomically; raises `SourceError` if it changed since it was read."""
        content = apply_insertions(self.source.raw, (fix.splice for fix in self.fixes))
        replace_source(path, self.source.raw, content)


def repair_source(
    source: DecodedSource, report: FileReport, recheck: Callable[[JavaFile], FileReport]
) -> FileRepair | None:
    """Repairs the findings in `report`, that of `source`; returns None if none has a repair.

    `recheck` checks a repaired version. Raises `SourceError` if the safety check fails.
    """
    data = source.data
    fixes: list[Fix] = []
    repaired_keys: set[FindingKey] = set()
    for _ in range(_MAX_PASS_COUNT):
        selected, deferred_keys = _select_disjoint_repairs(report.findings, repaired_keys)
        if not selected:
            break
        fixes = _merge_fixes(data, fixes, selected)
        data = apply_insertions(source.data, (fix.splice for fix in fixes))
        repaired_keys |= {finding.key for finding in selected} - deferred_keys
        report = recheck(parse_java(data))
    if not fixes:
        return None
    splices = verify_repairs(source, [_trim_equal_lines(source.data, fix.splice) for fix in fixes])
    encoded = (Fix(splice, fix.findings) for splice, fix in zip(splices, fixes, strict=True))
    return FileRepair(source, tuple(encoded), report)


def _select_disjoint_repairs(
    findings: Iterable[Finding], repaired_keys: set[FindingKey]
) -> tuple[list[Finding], set[FindingKey]]:
    """Returns the findings to repair in this pass, and the keys of those that overlap them."""
    selected, deferred_keys = [], set()
    ranges: list[tuple[int, int]] = []

    def is_free(splice: Splice) -> bool:
        index = bisect_left(ranges, splice.offset, key=lambda span: span[0])
        return (index == 0 or ranges[index - 1][1] <= splice.offset) and (
            index == len(ranges) or ranges[index][0] >= max(splice.end, splice.offset + 1)
        )

    for finding in findings:
        # A finding that survived its own repair would be repaired in every pass.
        if not finding.repair or finding.key in repaired_keys:
            continue
        if all(map(is_free, finding.repair.replacements)):
            selected.append(finding)
            for splice in finding.repair.replacements:
                insort(ranges, (splice.offset, splice.end))
        else:
            deferred_keys.add(finding.key)
    return selected, deferred_keys


class _Region(NamedTuple):
    """Whole lines of the current text, which are `growth` bytes longer than in the original."""

    start: int
    end: int
    growth: int
    findings: list[Finding]
    #: The replacements of this pass, with offsets into the current text.
    splices: list[Splice]


def _merge_fixes(data: bytes, fixes: Sequence[Fix], findings: Sequence[Finding]) -> list[Fix]:
    """Adds the repairs of `findings` in `data`, the result of `fixes`, to those fixes."""
    merged: list[_Region] = []
    for region in sorted(_find_regions(data, fixes, findings), key=lambda region: region.start):
        if not merged or merged[-1].end < region.start:
            merged.append(region)
            continue
        last = merged[-1]
        last.findings.extend(region.findings)
        last.splices.extend(region.splices)
        merged[-1] = last._replace(
            end=max(last.end, region.end), growth=last.growth + region.growth
        )
    result, shift = [], 0
    for start, end, growth, region_findings, splices in merged:
        relative = (Replacement(it.offset - start, it.content, it.end - start) for it in splices)
        content = apply_insertions(data[start:end], sort_insertions(relative))
        splice = Replacement(start - shift, content, end - shift - growth)
        result.append(Fix(splice, tuple(region_findings)))
        shift += growth
    return result


def _find_regions(
    data: bytes, fixes: Sequence[Fix], findings: Sequence[Finding]
) -> Iterator[_Region]:
    shift = 0
    for splice, fix_findings in fixes:
        start, growth = splice.offset + shift, len(splice.content) - (splice.end - splice.offset)
        yield _Region(start, start + len(splice.content), growth, list(fix_findings), [])
        shift += growth
    line_end = b"\n" if b"\n" in data else b"\r"
    for finding in findings:
        assert finding.repair
        splices = sort_insertions(finding.repair.replacements)
        start = data.rfind(line_end, 0, splices[0].offset) + 1
        end = data.find(line_end, splices[-1].end) + 1 or len(data)
        yield _Region(start, end, 0, [finding], list(splices))


def _trim_equal_lines(data: bytes, splice: Splice) -> Splice:
    """Removes the leading and trailing lines that `splice` leaves as they are in `data`."""
    start, end = splice.offset, splice.end
    old_lines, new_lines = data[start:end].splitlines(True), splice.content.splitlines(True)
    while old_lines and new_lines and old_lines[-1] == new_lines[-1]:
        end -= len(old_lines.pop())
        new_lines.pop()
    equal_count = len(list(takewhile(bool, map(eq, old_lines, new_lines, strict=False))))
    start += sum(map(len, old_lines[:equal_count]))
    return Replacement(start, b"".join(new_lines[equal_count:]), end)
