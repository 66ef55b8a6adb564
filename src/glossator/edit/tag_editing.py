"""Builds the replacements that rename, remove and reorder the block tags of a doc comment."""

import re

from glossator.edit.insertions import Replacement
from glossator.java.doc_tags import DocComment, DocTag

#: An empty line or a `<p>`. What follows it in a tag can be about the whole declaration.
_PARAGRAPH_BREAK = re.compile(rb"(?>\r\n?|\n)[ \t*/]*+(?:[\r\n]|<[pP]>)")
_MARGIN = re.compile(rb"[ \t\f]*+(?:///|\*++)?[ \t\f]*+")


def has_several_paragraphs(data: bytes, entry: DocTag) -> bool:
    """Whether the text of `entry`, a tag in `data`, continues after a paragraph break."""
    return bool(_PARAGRAPH_BREAK.search(data, entry.start, entry.end))


def rename_tag(data: bytes, entry: DocTag, subject: str) -> Replacement:
    """Replaces the subject of `entry`, a tag in `data`, with `subject`."""
    head = data[entry.start : entry.head_end]
    # Only a subject in angle brackets can contain a space.
    old_subject = head[head.rfind(b"<") :] if " " in entry.tag.subject else head.split()[-1]
    return Replacement(entry.head_end - len(old_subject), subject.encode(), entry.head_end)


def remove_tag(data: bytes, doc: DocComment, entry: DocTag) -> Replacement:
    """Removes `entry` from `doc`, and leaves no empty line in its place."""
    if entry == doc.tags[0] and len(doc.tags) > 1:
        return Replacement(entry.start, b"", doc.tags[1].start)
    lines = re.split(rb"(?=[\r\n])", data[doc.start : entry.start])[1:]
    start = entry.start
    while lines and _MARGIN.fullmatch(lines[-1], 1):
        start -= len(lines.pop())
    return Replacement(start, b"", entry.end)


def replace_tag(data: bytes, entry: DocTag, other: DocTag) -> Replacement:
    """Writes the tag `other` of `data`, with its text, in place of `entry`."""
    return Replacement(entry.start, data[other.start : other.end], entry.end)
