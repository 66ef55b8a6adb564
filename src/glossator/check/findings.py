"""The results of a check: findings and documentation coverage."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from glossator.edit.insertions import Splice
from glossator.java.lexing import LINE_END

#: The kind of a finding that belongs to no declaration and no snippet.
FILE_KIND = "file"


class Rule(StrEnum):
    """The kinds of finding."""

    MISSING_COMMENT = "missing-comment"
    NOT_JAVADOC = "not-javadoc"
    MISSING_DESCRIPTION = "missing-description"
    MISSING_TAG = "missing-tag"
    EMPTY_TAG = "empty-tag"
    STALE_TAG = "stale-tag"
    DUPLICATE_TAG = "duplicate-tag"
    MISPLACED_TAG = "misplaced-tag"
    MISORDERED_TAG = "misordered-tag"
    MISSING_SERIAL_COMMENT = "missing-serial-comment"
    IMPLICIT_CONSTRUCTOR = "implicit-constructor"
    BROKEN_REFERENCE = "broken-reference"
    MALFORMED_HTML = "malformed-html"
    MALFORMED_TAG = "malformed-tag"
    UNKNOWN_TAG = "unknown-tag"
    STALE_EXCEPTION = "stale-exception"
    STALE_NULL = "stale-null"
    STALE_VALUE = "stale-value"
    STALE_COPY = "stale-copy"
    STALE_NAME = "stale-name"
    STALE_LINK = "stale-link"
    STALE_FACT = "stale-fact"

    @property
    def level(self) -> str:
        """`error` where javadoc would fail, else `warning`."""
        is_error = self is Rule.STALE_TAG or self.startswith(("broken-", "malformed-", "unknown-"))
        return "error" if is_error else "warning"

    @property
    def is_misleading(self) -> bool:
        """Whether the rule finds documentation that is wrong, which no coverage makes up for."""
        return self.startswith(("stale-", "broken-"))


class Position(NamedTuple):
    """A 1-based position. Columns count UTF-16 code units, as in SARIF and editors."""

    line: int
    column: int


class Repair(NamedTuple):
    """An edit of comments that removes one finding."""

    #: An imperative phrase, such as "Rename @param amount to count".
    title: str
    #: Sorted and disjoint ranges of the file's UTF-8 data. They are applied all or none.
    replacements: tuple[Splice, ...]


class FindingKey(NamedTuple):
    """Identifies a finding across versions of a file, whatever their formatting."""

    symbol: str
    rule: str
    #: Distinguishes the findings of one symbol and rule, such as "@param count". It can be empty.
    subject: str


class Finding(NamedTuple):
    """One rule violation in the documentation of a declaration, a snippet or a file."""

    rule: Rule
    message: str
    #: The range of the offending tag, or else of the declaration's name. `end` is exclusive.
    start: Position
    end: Position
    #: A `Kind`, or `FILE_KIND`.
    kind: str
    name: str
    #: The declaration's lines, annotations included.
    line: int
    end_line: int
    key: FindingKey
    repair: Repair | None


@dataclass(frozen=True)
class Coverage:
    """Counts the declarations that need Javadoc, that have it, and that have no finding."""

    declarations: int = 0
    documented: int = 0
    complete: int = 0

    def __add__(self, other: Coverage) -> Coverage:
        return Coverage(
            self.declarations + other.declarations,
            self.documented + other.documented,
            self.complete + other.complete,
        )

    @property
    def percent(self) -> float:
        """The percentage that is documented; 100 if there are no declarations."""
        return 100 * self.documented / self.declarations if self.declarations else 100.0

    def __str__(self) -> str:
        # Rounded down, so that a failing run never prints the threshold as its coverage.
        tenths = 1000 * self.documented // self.declarations if self.declarations else 1000
        return f"{tenths / 10:.1f}%"


@dataclass(frozen=True)
class FileReport:
    """The result for one file."""

    findings: tuple[Finding, ...] = ()
    coverage: Coverage = Coverage()
    #: Empty for the unnamed package.
    package: str = ""
    #: The findings that are in the baseline, or that the file had at the base commit.
    known_findings: tuple[Finding, ...] = ()


def compute_positions(data: bytes, offsets: Iterable[int]) -> dict[int, Position]:
    """Maps each of `offsets` into the UTF-8 `data` to its position, in one pass."""
    positions = {}
    line, column, previous_offset = 1, 1, 0
    for offset in sorted(offsets):
        text = data[previous_offset:offset].decode(
            "utf-8" if previous_offset else "utf-8-sig", "replace"
        )
        *full_lines, rest = LINE_END.split(text) if "\r" in text else text.split("\n")
        line += len(full_lines)
        column = (1 if full_lines else column) + len(rest.encode("utf-16-le")) // 2
        positions[offset], previous_offset = Position(line, column), offset
    return positions
