"""Extracts the plain text of an existing comment: its first sentence and its tag texts."""

import html
import re
from dataclasses import dataclass
from functools import lru_cache

from glossator.java.sites import Tag

#: The number of characters searched for a first sentence. It bounds the cost of the patterns.
_MAX_SENTENCE_LENGTH = 2_000
_MARGIN = re.compile(r"\n[^\S\n]*+(?://+|/\*+|\*+)? ?")
_BLOCK_TAG = re.compile(r"\n[ \t]*+@(\w+)")
_INLINE_TAG = re.compile(r"\{@(\w++)\s*+((?>[^{}]|\{[^{}]*\})*+)\}")
_REFERENCE = re.compile(r"([^\s(]*)(?:\([^)]*\))?\s*(.*)", re.DOTALL)
_PARAGRAPH = re.compile(
    r"\n\s*\n|</?(?:p|pre|ul|ol|dl|table|h\d|br|hr|div)\b[^<>]*>", re.IGNORECASE
)
_HTML = re.compile(r"</?(?:a|b|i|u|em|strong|code|tt|var|span|sub|sup|cite|font)\b[^<>]*>", re.I)
_SENTENCE_END = re.compile(
    r"\.(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\bresp\.)(?<!\bcf\.)(?:\s|$)"
)
_PACKAGE = re.compile(r"\b(?:[a-z]\w*\.){2,}(?=[A-Z])")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\xa0", "''\"\"-- ")


@dataclass(frozen=True)
class Javadoc:
    """Plain first sentences, with no markup and no final period."""

    summary: str
    #: The subject of a `throws` tag is the exception's simple name.
    tags: dict[Tag, str]


def strip_comment_delimiters(comment: str) -> str:
    """Removes the delimiters and margins of a line, block or doc `comment`."""
    text = comment.removesuffix("*/").rstrip("*").replace("\r\n", "\n").replace("\r", "\n")
    return _MARGIN.sub("\n", f"\n{text}").strip()


def read_javadoc(comment: str) -> Javadoc:
    """Returns the summary and the tag texts of the doc `comment`."""
    description, *rest = _BLOCK_TAG.split(f"\n{strip_comment_delimiters(comment)}")
    tags = {}
    for name, body in zip(rest[::2], rest[1::2], strict=True):
        if name == "return":
            tags[Tag("return")] = extract_first_sentence(body)
        elif name in ("param", "throws", "exception") and len(parts := body.split(None, 1)) == 2:
            tag = Tag("param" if name == "param" else "throws", parts[0].rstrip(",:"))
            tags[unqualify_tag(tag)] = extract_first_sentence(parts[1])
    return Javadoc(extract_first_sentence(description[1:]), tags)


def unqualify_tag(tag: Tag) -> Tag:
    """Removes the package and the outer types from the subject of `tag`."""
    return Tag(tag.name, tag.subject.rpartition(".")[2]) if "." in tag.subject else tag


def format_tag(tag: Tag) -> str:
    """Returns `tag` as it is written in a comment, without its description."""
    return f"@{tag.name} {tag.subject}".rstrip()


def extract_first_sentence(text: str) -> str:
    """Returns the first sentence of the marked-up `text`, as plain text on one line."""
    return _extract_first_sentence(text[:_MAX_SENTENCE_LENGTH])


@lru_cache(maxsize=1024)
def _extract_first_sentence(text: str) -> str:
    """Cached, because adjacent declarations often have the same tag texts."""
    parts = _PARAGRAPH.split(_INLINE_TAG.sub(_expand_inline_tag, text))
    plain = html.unescape(_HTML.sub("", next(filter(str.strip, parts), ""))).replace("`", "")
    plain = " ".join((plain if plain.isascii() else plain.translate(_TYPOGRAPHY)).split())
    sentence = _SENTENCE_END.split(plain, 1)[0]
    return (_PACKAGE.sub("", sentence) if "." in sentence else sentence).strip()


def _expand_inline_tag(tag: re.Match[str]) -> str:
    name, body = tag[1], _INLINE_TAG.sub(_expand_inline_tag, tag[2]).strip()
    if name in ("link", "linkplain") and (reference := _REFERENCE.match(body)):
        return reference[2] or reference[1].lstrip("#").replace("#", ".")
    if name == "return":
        return f"Returns {body}. "
    return html.escape(body) if name in ("code", "literal", "summary") else tag[0]
