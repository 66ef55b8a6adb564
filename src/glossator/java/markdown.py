"""Distinguishes Markdown doc comments from other comments that start with three slashes."""

import re
from dataclasses import replace
from functools import lru_cache

from glossator.java.comments import get_doc_comment_text
from glossator.java.declarations import find_declarations
from glossator.java.doc_tags import find_attached_comments, find_doc_nodes
from glossator.java.parsing import JavaFile, get_last_line
from glossator.java.sites import Site

#: A first line that has no word, or is a divider, a C# XML comment or commented-out code.
_NOT_PROSE = re.compile(r"^\W*$|([-=*/#~])\1\1|^\s*<summary>|[;{]\s*$")


def has_markdown_doc(site: Site) -> bool:
    """Whether the `///` lines above `site` are documentation, as opposed to a divider."""
    nodes = find_doc_nodes(site)
    if not nodes or nodes[0].type != "line_comment" or not site.file.starts_line(nodes[0]):
        return False
    lines = [site.file.get_text(node)[3:].rstrip() for node in nodes]
    is_adjacent = get_last_line(nodes[-1]) == site.line - 1
    return not _NOT_PROSE.search(lines[0]) and (
        is_adjacent or any(line.endswith(".") for line in lines)
    )


def is_javadoc_hidden(site: Site) -> bool:
    """Whether javadoc attaches a `///` divider or code line to `site` instead of its Javadoc."""
    attached = find_attached_comments(site) if len(site.comments) > 1 else []
    if not attached or attached[0].type != "line_comment":
        return False
    if not all(_NOT_PROSE.search(site.file.get_text(node)[3:].rstrip()) for node in attached):
        return False
    earlier = (node for node in site.comments if node.start_byte < attached[0].start_byte)
    above = replace(site, comments=tuple(earlier))
    nodes = find_doc_nodes(above)
    return bool(nodes) and (nodes[0].type == "block_comment" or has_markdown_doc(above))


def is_below_slashes(site: Site) -> bool:
    """Whether a `///` comment ends the line above `site`, so that new `///` lines would join it."""
    file = site.file
    line_start = file.get_line_start(site.nodes[0])
    offset = line_start - (3 if file.data.endswith(b"\r\n", 0, line_start) else 2)
    node = file.root.descendant_for_byte_range(offset, offset + 1) if offset >= 0 else None
    return (
        node is not None and node.type == "line_comment" and file.get_text(node).startswith("///")
    )


@lru_cache(maxsize=4)
def uses_markdown(file: JavaFile) -> bool:
    """Whether `file` has Markdown doc comments, and at least as many as `/** */` comments."""
    markdown_count = traditional_count = 0
    for site in find_declarations(file) if b"///" in file.data else ():
        markdown_count += has_markdown_doc(site)
        traditional_count += (get_doc_comment_text(site) or "").startswith("/**")
    return markdown_count >= max(traditional_count, 1)
