"""The safety check for edits that move a comment, break a line or declare a constructor."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from glossator.edit.insertions import Splice
from glossator.java.declarations import get_body_nodes, get_declared_visibility
from glossator.java.lexing import split_code_and_comments
from glossator.java.parsing import TYPE_DECLARATIONS, parse_leniently

#: White space next to these is never significant.
_SEPARATOR = re.compile(r"([,;{}])")
_WORD = re.compile(r"[^\W_]+")
_CONSTRUCTOR = re.compile(r"(?:(?:public|protected|private) )?[^\s(){};,]+\(\) \{ \}")


def is_restructuring_safe(
    old: str, new: str, data: bytes, edits: Sequence[Sequence[Splice]]
) -> bool:
    """Returns whether the text `new` differs from `old` only by `edits`, into the UTF-8 `data`.

    An edit may remove white space and whole comments, whose words it must write again. The only
    code that it may add is a constructor that equals the default one.
    """
    (old_tokens, old_comments), (new_tokens, new_comments) = map(_split_tokens, (old, new))
    expected_comments, constructor_count = Counter(old_comments), 0
    for splices in edits:
        removed_tokens, removed = _split_parts([data[x.offset : x.end] for x in splices])
        added_tokens, added = _split_parts([splice.content for splice in splices])
        added_words = iter(_list_words(added))
        if removed_tokens or not all(word in added_words for word in _list_words(removed)):
            return False
        if added_tokens and not _CONSTRUCTOR.fullmatch(" ".join(added_tokens)):
            return False
        constructor_count += bool(added_tokens)
        expected_comments.subtract(removed)
        expected_comments.update(added)
    if expected_comments != Counter(new_comments):
        return False
    if not constructor_count:
        return old_tokens == new_tokens
    return _split_tokens(_remove_added_constructors(old, new))[0] == old_tokens


def _split_tokens(text: str) -> tuple[list[str], list[str]]:
    """Returns the code of `text`, split at white space and separators, and its comments."""
    fragments, comments = split_code_and_comments(text)
    tokens = [
        token
        for fragment in fragments
        for token in ([fragment] if fragment[0] in "\"'" else _SEPARATOR.split(fragment))
        if token
    ]
    return tokens, comments


def _split_parts(parts: Sequence[bytes]) -> tuple[list[str], list[str]]:
    return _split_tokens(b"\n".join(parts).decode("utf-8", "surrogateescape"))


def _list_words(comments: Sequence[str]) -> list[str]:
    """An entity counts as its character, since a promotion escapes some."""
    return _WORD.findall(html.unescape(html.unescape(" ".join(comments))).lower())


def _remove_added_constructors(old: str, new: str) -> str:
    """Returns `new` without each constructor that only declares a default constructor of `old`."""
    old_data, new_data = (text.encode("utf-8", "surrogateescape") for text in (old, new))
    parts, offset = [], 0
    pairs = zip(_list_constructors(old_data), _list_constructors(new_data), strict=False)
    spans = [span for (had_any, _), (_, span) in pairs if span and not had_any]
    for start, end in sorted(spans):
        parts.append(new_data[offset:start])
        offset = end
    return b" ".join([*parts, new_data[offset:]]).decode("utf-8", "surrogateescape")


def _list_constructors(data: bytes) -> Iterator[tuple[bool, tuple[int, int] | None]]:
    """Yields whether each type has a constructor, and its span if it equals the default one."""
    root = parse_leniently(data)
    pending = [(node, root.type) for node in root.children]
    while pending:
        node, owner_type = pending.pop()
        if node.type not in TYPE_DECLARATIONS:
            continue
        members = get_body_nodes(node)
        pending += ((member, node.type) for member in members)
        constructors = [item for item in members if item.type == "constructor_declaration"]
        name = node.child_by_field_name("name")
        if node.type != "class_declaration" or len(constructors) != 1 or not name:
            yield bool(constructors), None
            continue
        start, end = constructors[0].byte_range
        modifier = f"{get_declared_visibility(node, owner_type)} ".removeprefix("package ")
        default = b"%s%s() {}" % (modifier.encode(), data[name.start_byte : name.end_byte])
        yield True, (start, end) if data[start:end] == default else None
