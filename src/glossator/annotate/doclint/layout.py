"""Computes where a comment goes, and the line breaks that a crowded declaration needs."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from glossator.edit.insertions import (
    Insertion,
    Splice,
    build_splice,
    detect_line_ending,
    sort_insertions,
)
from glossator.java.comments import DIRECTIVE, get_comments_above
from glossator.java.parsing import COMMENT_NODE_TYPES, JavaFile
from glossator.java.sites import Site

_INDENT = re.compile(rb"[ \t]*")
#: The first indented line of code.
_FIRST_INDENT = re.compile(rb"[\r\n]([ \t]+)[^\s*]")
_DEFAULT_INDENT_UNIT = b"    "
_END_OF_BODY = re.compile(rb"[ \t,;]*+\}")
_REST_OF_LINE = re.compile(rb"[ \t]*+(\r\n?|\n)?")


class FileLayout:
    """The indentation of `file`, as it is once its crowded declarations have their own lines."""

    def __init__(self, file: JavaFile) -> None:
        self._file, self._ending = file, detect_line_ending(file.data, 0)
        first_indent = _FIRST_INDENT.search(file.data)
        self._unit = (first_indent[1] if first_indent else _DEFAULT_INDENT_UNIT).decode()
        self._member_indents: dict[Node, str] = {}

    def get_indent(self, node: Node) -> str:
        """Returns the indentation of the declaration `node`."""
        body = _get_enclosing_body(node)
        if self._file.starts_line(node) or not body:
            indent = _INDENT.match(self._file.data, self._file.get_line_start(node))
            return indent[0].decode() if indent else ""
        return self.get_member_indent(body)

    def get_member_indent(self, body: Node) -> str:
        """Returns the indentation of the members in the `body` of a type."""
        missing = [body]
        while (outer := self._find_outer_body(missing[-1])) and outer not in self._member_indents:
            missing.append(outer)
        for item in reversed(missing):  # Not recursive, since types can nest thousands deep.
            if item not in self._member_indents:
                members = (
                    node for node in item.named_children if node.type not in COMMENT_NODE_TYPES
                )
                first = next(filter(self._file.starts_line, members), None)
                indent = self.get_indent(first or item.parent or item)
                self._member_indents[item] = indent if first else indent + self._unit
        return self._member_indents[body]

    def place_comment(
        self, site: Site, lines: list[str], removed_nodes: Sequence[Node]
    ) -> tuple[Splice, ...]:
        """Returns the splices that put the indented `lines` above `site`, and remove comments."""
        file, node = self._file, site.member
        if not removed_nodes:
            return tuple(self._insert_comment(site, lines))
        first, last = removed_nodes[0], removed_nodes[-1]
        is_above = last.end_byte <= node.start_byte and file.starts_line(first)
        if is_above and not file.data[last.end_byte : node.start_byte].strip():
            line_start = file.get_line_start(first)
            content = self.join_lines([*lines, self.get_indent(node)], line_start)
            return (build_splice(line_start, content, node.start_byte),)
        # The line break before a crowded declaration could overlap a removal.
        removals = map(self._remove_comment, removed_nodes) if file.starts_line(node) else ()
        return sort_insertions([*self._insert_comment(site, lines), *removals])

    def _insert_comment(self, site: Site, lines: list[str]) -> list[Splice]:
        file, node = self._file, site.member
        if file.starts_line(node):
            # A directive such as `//noinspection` stays next to the code that it governs.
            for comment in reversed(get_comments_above(site)):
                text = file.get_text(comment)
                is_above = comment.end_byte <= node.start_byte and file.starts_line(comment)
                if is_above and not text.startswith(("/**", "///")) and DIRECTIVE.search(text):
                    node = comment
                elif comment.start_byte < node.start_byte:
                    break
            line_start = file.get_line_start(node)
            return [Insertion(line_start, self.join_lines([*lines, ""], line_start))]
        splices = [self.break_line(node.start_byte, [*lines, self.get_indent(node)])]
        body = _get_enclosing_body(node)
        if body and body.parent and _END_OF_BODY.fullmatch(file.data, node.end_byte, body.end_byte):
            splices.append(self.break_line(body.end_byte - 1, [self.get_indent(body.parent)]))
        return splices

    def break_line(self, offset: int, lines: list[str]) -> Splice:
        """Replaces the white space before `offset` with `lines`, each after a line ending."""
        start = offset
        while start and self._file.data[start - 1] in b" \t":
            start -= 1
        return build_splice(start, self.join_lines(["", *lines]), offset)

    def join_lines(self, lines: list[str], line_start: int = 0) -> bytes:
        """Joins `lines` with the line ending before `line_start`, or else the file's first."""
        ending = detect_line_ending(self._file.data, line_start) if line_start else self._ending
        return ending.join(line.encode("utf-8", "surrogateescape") for line in lines)

    def _remove_comment(self, node: Node) -> Splice:
        """Removes the comment `node`, with its lines if it is alone on them."""
        file, rest = self._file, _REST_OF_LINE.match(self._file.data, node.end_byte)
        assert rest
        if not rest[1]:
            return build_splice(node.start_byte, b"", rest.end())
        if file.starts_line(node):
            return build_splice(file.get_line_start(node), b"", rest.end())
        start = self.break_line(node.start_byte, []).offset
        # The grammar makes the CR of a CRLF part of a `//` comment.
        end = rest.start(1) - file.data.endswith(b"\r", 0, rest.start(1))
        return build_splice(start, b"", end)

    def _find_outer_body(self, body: Node) -> Node | None:
        """Returns the body around the type of `body`, if that type does not start its line."""
        owner = body.parent
        return _get_enclosing_body(owner) if owner and not self._file.starts_line(owner) else None


def _get_enclosing_body(node: Node) -> Node | None:
    body = node.parent
    if body and body.type == "enum_body_declarations":
        body = body.parent
    return body if body and body.type.endswith("_body") else None
