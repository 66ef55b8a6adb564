"""The safety check for repairs: verifies that replacements change comments and nothing else."""

import re
from collections import Counter
from collections.abc import Sequence

from glossator.edit.insertions import Splice, apply_insertions, encode_insertions
from glossator.edit.verification import FAILURE_MESSAGE, check_result_size, decode_texts
from glossator.errors import SourceError
from glossator.java.lexing import split_code_and_comments
from glossator.project.source_file import DecodedSource

_UNICODE_ESCAPE = re.compile(r"\\++u\w{0,4}")
#: javac writes this tag into the class file if it starts a line of a doc comment.
_DEPRECATED_TAG = re.compile(r"(?:^/\*\*|^///|[\r\n])[ \t\f*]*+@deprecated")


def verify_repairs(source: DecodedSource, splices: Sequence[Splice]) -> list[Splice]:
    """Converts the sorted `splices` from `source.data` to `source.raw`.

    Raises `SourceError` if they change the code, add a Unicode escape, or add or remove a
    `@deprecated`. The final bytes are lexed as javac lexes them, independently of the parser.
    """
    encoded = encode_insertions(source, splices)
    result = apply_insertions(source.raw, encoded)
    expected_data = apply_insertions(source.data, splices)
    check_result_size(max(len(result), len(expected_data)))
    old, new = decode_texts(source, result)
    (old_code, old_comments), (new_code, new_comments) = map(split_code_and_comments, (old, new))
    if (
        new_code != old_code
        # A stateful encoding, or one with two spellings of a character, can shift the offsets.
        or new != expected_data.decode("utf-8", "surrogateescape").removeprefix("\ufeff")
        or Counter(_UNICODE_ESCAPE.findall(new)) - Counter(_UNICODE_ESCAPE.findall(old))
        or _count_deprecations(new_comments) != _count_deprecations(old_comments)
    ):
        raise SourceError(FAILURE_MESSAGE)
    return encoded


def _count_deprecations(comments: Sequence[str]) -> int:
    return sum(bool(_DEPRECATED_TAG.search(text)) for text in comments if "@deprecated" in text)
