"""Turns the comment that describes a declaration, and that javadoc does not show, into Javadoc."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from tree_sitter import Node

from glossator.check.doclint.comment_rules import CommentChecker
from glossator.edit.rendering import TAB_WIDTH, render_tag_lines
from glossator.java.comments import (
    DIRECTIVE,
    LICENSE_PATTERN,
    get_comments_above,
    is_doc_comment,
)
from glossator.java.declarations import get_expected_tags
from glossator.java.doc_tags import parse_doc_comment
from glossator.java.javadoc import strip_comment_delimiters
from glossator.java.lexing import LINE_END
from glossator.java.parsing import COMMENT_NODE_TYPES, get_first_line, get_last_line
from glossator.java.sites import Kind, Site, Tag
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import stem_word

#: Text that javac reads, a note to maintainers, a divider, or commented-out code.
_NOT_DOCUMENTATION = re.compile(
    r"\\u|@deprecated|TODO|FIXME|\b(?:XXX|HACK|TBD)\b|(?i:\btodo\b|non-javadoc|^created by)"
    r"|([-=*/#~_<>+])\1\1|[;{}][ \t]*(?://.*)?$|^[ \t]*@[A-Z]|^[ \t]*[\w.]+\(.*\),?$|\?$",
    re.MULTILINE,
)
#: The title of a group of members.
_HEADING = re.compile(
    r"\b(?:methods|functions|constructors|(?:[gs]ett|access|mutat|help|handl)[eo]rs|fields|constants"
    r"|variables|members|classes|overrides|properties|operations|utilities|stuff|section)\W*$"
    r"|^(?:(?:these|the following|below|from|begin|end|start of|implement\w*)\b|methods|fields)"
    r"|\b(?:interface|implementation|api|support)\W*$",
    re.IGNORECASE,
)
#: A comment with fewer words is promoted only if it shares one with the declaration's name.
_MIN_UNRELATED_WORD_COUNT = 4
_LOWERCASE_WORD = re.compile(r"[a-z]{2,}(?=[ ,.]|$)|a(?= )")
_AT_SIGN = re.compile(r"(?<!\w)@")


class Promotion(NamedTuple):
    """An existing comment to be written as Javadoc."""

    nodes: Sequence[Node]
    #: Its text, escaped and without margins.
    lines: list[str]
    #: The block tags in `lines`.
    tags: frozenset[Tag]


def find_promotion(site: Site, checker: CommentChecker) -> Promotion | None:
    """Finds the comment that describes `site` alone, if it makes valid Javadoc."""
    file = site.file
    misplaced = [
        node
        for node in site.comments
        if node.type == "block_comment" and is_doc_comment(file, node)
    ]
    nodes = misplaced[-1:] or _find_leading_comments(site) or _find_trailing_comment(site)
    source = b"\n".join(file.data[node.start_byte : node.end_byte].rstrip() for node in nodes)
    text = strip_comment_delimiters(source.decode("utf-8", "surrogateescape"))
    if not extract_words(text) or DIRECTIVE.search(text) or LICENSE_PATTERN.search(text):
        return None
    if "\\u" in text or "@deprecated" in text or not (misplaced or _is_description(text, site)):
        return None
    lines = [line.rstrip() for line in LINE_END.split(text)]
    for candidate in (lines, list(map(_escape_line, lines))):
        comment = "\n * ".join(["/**", *candidate]).encode("utf-8", "surrogateescape") + b"\n */"
        is_markup = "*/" not in text and (">" not in text or "<" in text)
        if (candidate is not lines or is_markup) and checker.is_valid_comment(site, comment):
            doc = parse_doc_comment(comment)
            tags = [item for item in doc.tags if item.tag.name in ("param", "return", "throws")]
            written = frozenset(item.tag for item in tags if item.has_text)
            is_valid = len(written) == len(tags) and written <= set(get_expected_tags(site))
            if not (is_valid and doc.has_description) or doc.inline_returns or doc.inherits:
                return None
            return Promotion(nodes, candidate if doc.tags else _punctuate(candidate, site), written)
    return None


def render_promotion(
    promotion: Promotion, tags: Sequence[tuple[Tag, str]], indent: str, width: int
) -> list[str]:
    """Returns the lines of the Javadoc, with `indent` and with `tags` added."""
    margin, one_line = f"{indent} *", f"{indent}/** {promotion.lines[0]} */"
    is_short = len(promotion.lines) == 1 and len(one_line.expandtabs(TAB_WIDTH)) <= width
    if is_short and not tags:
        return [one_line]
    lines = [f"{margin} {line}".rstrip() for line in promotion.lines]
    separator = [margin] if tags and not promotion.tags else []
    return [
        f"{indent}/**",
        *lines,
        *separator,
        *render_tag_lines(tags, margin, width, False),
        f"{indent} */",
    ]


def _find_leading_comments(site: Site) -> list[Node]:
    """Returns one block comment, or a run of `//` lines, that ends on the line above `site`."""
    file, nodes = site.file, get_comments_above(site)
    if not (nodes and file.starts_line(site.member) and all(map(file.starts_line, nodes))):
        return []
    if nodes[-1].start_byte > site.member.start_byte or _starts_field_group(site):
        return []
    is_run = all(node.type == "line_comment" for node in nodes)
    return nodes if is_run or len(nodes) == 1 else []


def _starts_field_group(site: Site) -> bool:
    """Returns whether `site` is a field, and another one follows without a comment or a gap."""
    node = site.member.next_named_sibling if site.kind is Kind.FIELD else None
    last_line = site.end_line
    if node and node.type in COMMENT_NODE_TYPES and get_first_line(node) == last_line:
        node = node.next_named_sibling
    return (
        node is not None and node.type == site.member.type and get_first_line(node) <= last_line + 1
    )


def _find_trailing_comment(site: Site) -> list[Node]:
    """Returns the one-line comment after a field or an enum constant that is alone on its line."""
    file, member = site.file, site.member
    if site.kind is not Kind.FIELD or site.line != site.end_line or not file.starts_line(member):
        return []
    node = member.next_named_sibling
    if not node or node.type not in COMMENT_NODE_TYPES or is_doc_comment(file, node):
        return []
    following = node.next_named_sibling
    is_continued = following is not None and (
        get_first_line(following) == site.line
        or (
            following.type in COMMENT_NODE_TYPES
            and following.start_point[1] > member.start_point[1]
        )
    )
    return [node] if get_last_line(node) == site.line and not is_continued else []


def _is_description(text: str, site: Site) -> bool:
    words = extract_words(text)
    if _NOT_DOCUMENTATION.search(text) or len(text.split()) < 2 or not text[0].isalpha():
        return False
    if len(words) < 2 * _MIN_UNRELATED_WORD_COUNT and _HEADING.search(text):
        return False
    name_stems = set(map(stem_word, extract_words(site.name)))
    return not text.startswith(("These ", "these ", "The following ")) and (
        len(words) >= _MIN_UNRELATED_WORD_COUNT or not name_stems.isdisjoint(map(stem_word, words))
    )


def _escape_line(line: str) -> str:
    return _AT_SIGN.sub("&#64;", html.escape(line, quote=False)).replace("*/", "*&#47;")


def _punctuate(lines: list[str], site: Site) -> list[str]:
    """Adds the capital and the final period of a sentence, unless a parameter starts it."""
    lines, names = list(lines), {tag.subject for tag in get_expected_tags(site)}
    if (word := _LOWERCASE_WORD.match(lines[0])) and word[0] not in names:
        lines[0] = lines[0][0].upper() + lines[0][1:]
    if lines[-1][-1].isalnum() and "://" not in lines[-1].rpartition(" ")[2]:
        lines[-1] += "."
    return lines
