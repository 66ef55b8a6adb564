"""Defines `Site`: code that can have a comment. Mining reads it, and annotating writes it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # The command line's help needs the enums below, and no parser.
    from tree_sitter import Node

    from glossator.java.parsing import JavaFile


class Kind(StrEnum):
    """What a site describes. An enum constant is a field, and an annotation element a method."""

    TYPE = "type"
    METHOD = "method"
    CONSTRUCTOR = "constructor"
    FIELD = "field"
    SNIPPET = "snippet"


class Visibility(StrEnum):
    """The access level of a declaration, widest first."""

    PUBLIC = "public"
    PROTECTED = "protected"
    PACKAGE = "package"
    PRIVATE = "private"

    @property
    def rank(self) -> int:
        """0 for public, up to 3 for private."""
        return _RANKS[self]


_RANKS = {visibility: rank for rank, visibility in enumerate(Visibility)}


class Tag(NamedTuple):
    """A block tag's name and subject, such as `("param", "<T>")` or `("return", "")`."""

    name: str
    subject: str = ""


@dataclass(frozen=True, eq=False)
class Site:
    """A declaration, or a run of sibling statements (a snippet)."""

    file: JavaFile
    kind: Kind
    #: The declaration's name; for a snippet, that of the enclosing member.
    name: str
    #: The name of the enclosing type.
    owner: str
    #: The declaration, or the snippet's statements.
    nodes: tuple[Node, ...]
    #: The declaration, or the member that encloses the snippet.
    member: Node
    #: The comments between the site and the preceding code, or among its annotations.
    comments: tuple[Node, ...]
    #: The effective visibility, as in javadoc: no wider than that of any enclosing type.
    visibility: Visibility

    @property
    def line(self) -> int:
        """The first line of the code, annotations included."""
        return self.nodes[0].start_point[0] + 1

    @property
    def end_line(self) -> int:
        """The last line of the code."""
        return self.nodes[-1].end_point[0] + 1

    @property
    def last_own_line(self) -> int:
        """`end_line`, or for a type the line of its opening brace, which excludes its members."""
        body = self.member.child_by_field_name("body") if self.kind is Kind.TYPE else None
        return body.start_point[0] + 1 if body else self.end_line
