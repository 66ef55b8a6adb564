"""Insertions and replacements in a source file: building, encoding and applying them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from glossator.errors import SourceError
from glossator.project.source_file import DecodedSource

_LINE_END = re.compile(rb"\r\n|\r|\n")


class Insertion(NamedTuple):
    """The bytes `content`, to be inserted before the byte at `offset`."""

    offset: int
    content: bytes

    @property
    def end(self) -> int:
        """Equal to `offset`, since no byte is removed."""
        return self.offset


class Replacement(NamedTuple):
    """The bytes `content`, to be written in place of those from `offset` to `end`."""

    offset: int
    content: bytes
    end: int


type Splice = Insertion | Replacement


def build_splice(offset: int, content: bytes, end: int) -> Splice:
    """Builds a `Replacement`, or an `Insertion` if `end` equals `offset`."""
    return Replacement(offset, content, end) if end > offset else Insertion(offset, content)


def sort_insertions[Item: Splice](insertions: Iterable[Item]) -> tuple[Item, ...]:
    """Sorts `insertions` by their offsets. Those with equal offsets keep their order."""
    return tuple(sorted(insertions, key=lambda insertion: (insertion.offset, insertion.end)))


def encode_insertions(source: DecodedSource, insertions: Sequence[Splice]) -> list[Splice]:
    """Converts sorted `insertions` into `source.data` to insertions into `source.raw`."""
    if source.encoding == "utf-8":
        return list(insertions)

    def encode_text(data: bytes) -> bytes:
        return data.decode().encode(source.encoding)

    encoded, data_offset, raw_offset = [], 0, 0
    try:
        for insertion in insertions:
            start = raw_offset + len(encode_text(source.data[data_offset : insertion.offset]))
            raw_offset = start + len(encode_text(source.data[insertion.offset : insertion.end]))
            data_offset = insertion.end
            encoded.append(build_splice(start, encode_text(insertion.content), raw_offset))
    except UnicodeError as error:
        raise SourceError(f"its comments cannot be encoded in {source.encoding}") from error
    return encoded


def detect_line_ending(data: bytes, line_start: int) -> bytes:
    """Returns the line ending just before `line_start`, else the first one in `data`, else LF."""
    preceding = data[max(line_start - 2, 0) : line_start]
    ending = next((end for end in (b"\r\n", b"\n", b"\r") if preceding.endswith(end)), None)
    if ending is None:
        match = _LINE_END.search(data)
        ending = match[0] if match else b"\n"
    return ending


def build_line_insertion(data: bytes, line_start: int, lines: Sequence[str]) -> Insertion:
    """Builds the insertion of `lines` at `line_start`, with the line ending used there."""
    ending = detect_line_ending(data, line_start)
    return Insertion(line_start, b"".join(line.encode() + ending for line in lines))


def apply_insertions(original: bytes, insertions: Iterable[Splice]) -> bytes:
    """Returns `original` with `insertions`, which must be sorted and must not overlap."""
    parts: list[bytes] = []
    start = 0
    for insertion in insertions:
        parts += (original[start : insertion.offset], insertion.content)
        start = insertion.end
    return b"".join([*parts, original[start:]])
