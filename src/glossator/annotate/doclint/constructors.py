"""Declares a class's default constructor, so that it can have a comment.

The default constructor has the access of its class, no `throws` clause and an empty body
(JLS 8.8.9), and so has the explicit one. javac puts it before all methods, and so does this.
"""

import re

from tree_sitter import Node

from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.doclint.layout import FileLayout
from glossator.annotate.results import Action, Comment
from glossator.check.doclint.implicit_constructors import find_constructor_generator
from glossator.edit.insertions import Insertion, Splice, build_line_insertion
from glossator.edit.rendering import format_sentence, render_javadoc, strip_backticks
from glossator.generation.scoring import RULE_CONFIDENCE
from glossator.java.markdown import uses_markdown
from glossator.java.parsing import get_code_children
from glossator.java.sites import Kind, Site, Visibility

#: The rest of a line that has no more code, and the next line if that is blank or ends the body.
_END_OF_LINE = re.compile(
    rb"[ \t]*+(?://[^\r\n]*+|/\*(?!\*)[^\r\n*]*+\*/[ \t]*+)?(?:\r\n?|\n)(?=([ \t]*+[\r\n}])?)"
)
_LEADING_MEMBER_TYPES = ("field_declaration", "static_initializer", "block")


def find_obstacle(site: Site, resolver: TypeResolver) -> str | None:
    """Returns why declaring the constructor of the class `site` could change the class."""
    if annotation := find_constructor_generator(site, resolver):
        return f"Lombok's @{annotation} can generate one"
    outline, members = resolver.get_scope(site), get_code_children(_get_body(site))
    has_unassigned_field = any(
        "final" in field.modifiers and not (field.has_code or field.is_static)
        for field in outline.fields.values()
    )
    if has_unassigned_field and all(node.type != "block" for node in members):
        return "it has a final field that only a generated constructor can assign"
    superclass = resolver.types.resolve_superclass(outline)
    if superclass.outline and not superclass.outline.file.is_partial:
        constructors = superclass.outline.constructors
        if all(len(item.parameter_types) > item.is_variadic for item in constructors):
            return "its superclass has no constructor without parameters"
    return None


def build_constructor(
    site: Site, resolver: TypeResolver, layout: FileLayout, width: int
) -> Comment:
    """Returns the documented constructor of the class `site`, with the splices that write it."""
    body, visibility = _get_body(site), resolver.get_scope(site).visibility
    indent, summary = layout.get_member_indent(body), f"creates a new `{site.name}`"
    modifier = "" if visibility is Visibility.PACKAGE else f"{visibility} "
    lines = render_javadoc(summary, (), indent, width, uses_markdown(site.file))
    lines.append(f"{indent}{modifier}{site.name}() {{}}")
    return Comment(
        site.line,
        site.end_line,
        Kind.CONSTRUCTOR,
        site.name,
        format_sentence(strip_backticks(summary)),
        RULE_CONFIDENCE,
        "\n".join(lines),
        source="rule",
        action=Action.ADD_CONSTRUCTOR,
        insertions=(_insert_member(site, lines, layout),),
    )


def _get_body(site: Site) -> Node:
    return site.member.child_by_field_name("body") or site.member


def _insert_member(site: Site, lines: list[str], layout: FileLayout) -> Splice:
    """Inserts `lines` after the leading fields and initializers of the class `site`."""
    body, data = _get_body(site), site.file.data
    anchors = [body.start_byte + 1]
    for node in get_code_children(body):
        if node.type not in _LEADING_MEMBER_TYPES:
            break
        anchors.append(node.end_byte)
    for anchor in reversed(anchors):
        if line_end := _END_OF_LINE.match(data, anchor):
            before, after = [""] * (anchor != anchors[0]), [""] * (line_end[1] is None)
            return build_line_insertion(data, line_end.end(), [*before, *lines, *after])
    if not data[anchors[0] : body.end_byte - 1].strip():
        return layout.break_line(body.end_byte - 1, [*lines, layout.get_indent(site.member)])
    return Insertion(anchors[0], layout.join_lines(["", *lines]))
