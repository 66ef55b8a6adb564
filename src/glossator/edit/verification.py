"""The safety check: verifies that insertions add comments and change nothing else."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from glossator.edit.insertions import Splice, apply_insertions, encode_insertions
from glossator.edit.restructuring_verification import is_restructuring_safe
from glossator.errors import SourceError
from glossator.java.lexing import split_code_and_comments
from glossator.java.parsing import MAX_BYTES
from glossator.project.source_file import DecodedSource

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
#: The only parts of a comment that javac interprets: a Unicode escape, and `@deprecated`.
_READ_BY_JAVAC = re.compile(r"\\u|@deprecated")
#: A word of a comment, without delimiters and margins. A semicolon can be added after one.
_WORD = re.compile(r"[^\s*/;]+|;")
FAILURE_MESSAGE = "not modified: the safety check cannot prove that the code stays unchanged"


class Edit(NamedTuple):
    """The insertions that write one comment."""

    insertions: Sequence[Splice]
    #: Whether they add tags to an existing comment, as opposed to adding whole lines.
    is_completion: bool
    #: Whether they move a comment, break a line of code or declare a default constructor.
    is_restructuring: bool = False


def verify_edits(source: DecodedSource, edits: Sequence[Edit]) -> list[tuple[Splice, ...]]:
    """Converts the insertions of each of `edits` from `source.data` to `source.raw`.

    Raises `SourceError` if they change the code or the words of an existing comment, or if the
    result exceeds the size limit.
    """
    entries = [(index, item) for index, edit in enumerate(edits) for item in edit.insertions]
    entries.sort(key=lambda entry: (entry[1].offset, entry[1].end))
    insertions = [insertion for _, insertion in entries]
    if any(first.end > second.offset for first, second in pairwise(insertions)):
        raise SourceError(FAILURE_MESSAGE)
    encoded = encode_insertions(source, insertions)
    if insertions:
        check_result_size(
            max(_compute_size(source.raw, encoded), _compute_size(source.data, insertions))
        )

    by_edit: list[list[Splice]] = [[] for _ in edits]
    tag_insertions, tag_texts, comment_texts, plain_insertions = [], [], [], []
    for (index, insertion), raw_insertion in zip(entries, encoded, strict=True):
        by_edit[index].append(raw_insertion)
        if edits[index].is_restructuring:
            continue
        plain_insertions.append(raw_insertion)
        if edits[index].is_completion:
            tag_insertions.append(raw_insertion)
            tag_texts.append(insertion.content.decode())
        else:
            comment_texts.append(insertion.content.decode())

    # A completion can split lines, so the stricter check of new comments starts from its result.
    completed = source
    if tag_texts:
        completed = replace(source, raw=apply_insertions(source.raw, tag_insertions))
        assert_only_tags_added(source, completed.raw, tag_texts)
    commented = replace(source, raw=apply_insertions(source.raw, plain_insertions))
    if comment_texts:
        assert_code_unchanged(completed, commented.raw, comment_texts)
    if restructurings := [edit.insertions for edit in edits if edit.is_restructuring]:
        assert_only_restructured(commented, apply_insertions(source.raw, encoded), restructurings)
    return list(map(tuple, by_edit))


def assert_only_restructured(
    source: DecodedSource, result: bytes, edits: Sequence[Sequence[Splice]]
) -> None:
    """Raises `SourceError` unless `result` is `source` with safe `edits`, into `source.data`."""
    parts = (
        part.decode("utf-8", "replace")
        for splices in edits
        for splice in splices
        for part in (splice.content, source.data[splice.offset : splice.end])
    )
    old, new = decode_texts(source, result)
    if any(map(_READ_BY_JAVAC.search, parts)) or not is_restructuring_safe(
        old, new, source.data, edits
    ):
        raise SourceError(FAILURE_MESSAGE)


def assert_code_unchanged(source: DecodedSource, result: bytes, added: Sequence[str]) -> None:
    """Raises `SourceError` unless `result` is exactly `source` plus the comment lines `added`.

    The final bytes are lexed as javac lexes them, independently of the parser that chose the sites.
    """
    old, new = decode_texts(source, result)
    old_code, old_comments = split_code_and_comments(old)
    new_code, new_comments = split_code_and_comments(new)
    added_code, added_comments = split_code_and_comments("".join(added))
    if (
        added_code
        or any(map(_READ_BY_JAVAC.search, added))
        or new_code != old_code
        or not _is_subsequence(_LINE.findall(old), _LINE.findall(new))
        or not _is_subsequence(old_comments, new_comments)
        or Counter(new_comments) != Counter(old_comments + added_comments)
    ):
        raise SourceError(FAILURE_MESSAGE)


def assert_only_tags_added(source: DecodedSource, result: bytes, added: Sequence[str]) -> None:
    """Raises `SourceError` unless `result` only adds the words of `added` to existing comments."""
    (old_code, old_comments), (new_code, new_comments) = map(
        split_code_and_comments, decode_texts(source, result)
    )
    old_words, new_words, added_words = (
        _WORD.findall(" ".join(texts)) for texts in (old_comments, new_comments, added)
    )
    if (
        any(map(_READ_BY_JAVAC.search, added))
        or new_code != old_code
        or not _is_subsequence(old_words, new_words)
        or Counter(new_words) != Counter(old_words + added_words)
    ):
        raise SourceError(FAILURE_MESSAGE)


def _compute_size(original: bytes, insertions: Sequence[Splice]) -> int:
    return len(original) + sum(len(item.content) - (item.end - item.offset) for item in insertions)


def check_result_size(size: int) -> None:
    """Refuses a result of `size` bytes if a later run could not read it."""
    if size > MAX_BYTES:
        raise SourceError(
            f"not modified: with its comments it would have {size:,} bytes, "
            f"above the limit of {MAX_BYTES // 10**6} MB"
        )


def decode_texts(source: DecodedSource, result: bytes) -> list[str]:
    """Returns the texts of `source` and of `result`, without a byte-order mark."""
    return [
        content.decode(source.encoding, "surrogateescape").removeprefix("\ufeff")
        for content in (source.raw, result)
    ]


def _is_subsequence(items: list[str], sequence: list[str]) -> bool:
    remaining = iter(sequence)
    return all(item in remaining for item in items)
