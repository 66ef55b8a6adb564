"""A method or a constructor with its flow, and the wording of values that the rules share."""

import re
from functools import cached_property

from tree_sitter import Node

from glossator.analysis.effects import Scan, Summary
from glossator.analysis.events import Call, Flow, Origin, Return
from glossator.analysis.file_index import get_index
from glossator.analysis.flow import analyze_member
from glossator.analysis.library import CHECKS
from glossator.analysis.type_resolver import TypeResolver, get_file_resolver
from glossator.analysis.values import Value, ValueKind
from glossator.java.declarations import get_annotation_names, get_modifier_nodes
from glossator.java.parsing import get_code_children
from glossator.java.sites import Site

#: A name that backticks can mark as code.
PLAIN_NAME = re.compile(r"\w+", re.ASCII)
#: A literal that cannot be a secret, by the same rule that masks the model's input.
PLAIN_LITERAL = re.compile(r"true|false|null|-?\d{1,3}")
_NOT_NULL = re.compile(r"(?:\w+\.)*No[nt](?:[Nn]ull|Blank|Empty)")
#: Any other annotation could have a framework or a processor change what the code does.
_INERT_ANNOTATIONS = frozenset(
    {
        *("CanIgnoreReturnValue", "CheckReturnValue", "Deprecated", "Immutable", "NonNull"),
        *("Nonnull", "NotNull", "Nullable", "Override", "SafeVarargs", "SuppressWarnings"),
    }
)
_RETURN_FREE_STATEMENTS = frozenset(
    {"class_body", "expression_statement", "lambda_expression", "local_variable_declaration"}
)
_COMPUTED_EXPRESSIONS = frozenset(
    {"array_access", "array_creation_expression", "object_creation_expression", "string_literal"}
)


class Body:
    """The analysis results of one declaration, shared by all rules.

    `flow` is expensive. A rule first tests `scan` or `summary` for the code that it describes.
    """

    def __init__(self, site: Site, resolver: TypeResolver | None = None) -> None:
        self.site = site
        self.resolver = resolver or get_file_resolver(site.file)
        self.index = get_index(site.file)
        self.effects = self.resolver.effects
        self.method = self.index.get_method(site.member)
        self.scope = self.method.scope
        self.return_type = self.index.parse_type(site.member)
        self.block = site.member.child_by_field_name("body") or site.member
        self.statements = get_code_children(self.block)

    @property
    def scan(self) -> Scan:
        """The names, calls and constructs that occur in the declaration."""
        return self.effects.scan_node(self.site.member)

    @property
    def summary(self) -> Summary:
        """An upper bound on the effects of the body and its callees."""
        return self.effects.summarize_method(self.method)

    @cached_property
    def flow(self) -> Flow:
        """The analysis of the body."""
        return analyze_member(self.site.file, self.site.member, None, self.resolver)

    @cached_property
    def returns(self) -> list[Return]:
        """Every way to return; empty if some are unknown, or a `finally` can override one."""
        returns = self.flow.select_events(Return)
        return (
            returns if self.flow.is_complete and all(event.is_certain for event in returns) else []
        )

    @cached_property
    def calls(self) -> list[Call]:
        """The calls in its own code, outside lambdas and local classes."""
        return self.flow.select_events(Call, Origin.MEMBER)

    @cached_property
    def sole_result(self) -> Value | None:
        """The result of a body that is one `return` statement."""
        is_sole = len(self.statements) == 1 and self.scan.return_count and len(self.returns) == 1
        return self.returns[0].value if is_sole else None

    @cached_property
    def first_return(self) -> Node | None:
        """Its first `return` statement outside lambdas and local classes."""
        pending = self.statements[::-1] if self.scan.return_count else []
        while pending:
            node = pending.pop()
            if node.type == "return_statement":
                return node
            if node.type not in _RETURN_FREE_STATEMENTS:
                pending += reversed(node.named_children)
        return None

    def can_return_known_value(self) -> bool:
        """Whether the first `return` can evaluate to nothing, a literal or `this`."""
        if self.first_return is None:
            return False
        for result in get_code_children(self.first_return):
            if result.type == "method_invocation":
                name = self.index.get_text(result, "name")
                return bool(self.scope.find_methods(name)) or name in CHECKS
            return result.type not in _COMPUTED_EXPRESSIONS
        return True

    def is_subclass(self, exception: str, superclass: str) -> bool | None:
        """Whether `exception` is or extends `superclass`; None if that is unknown."""
        return self.resolver.resolve_exception(exception, self.site).is_subclass(superclass)

    def has_call_named(self, pattern: re.Pattern[str]) -> bool:
        """Whether `pattern` occurs in the name of a method that it calls."""
        return any(pattern.search(call.name) for call in self.calls)

    def forbids_null(self, declaration: Node) -> bool:
        """Whether a parameter or a method has an annotation such as `@NonNull`."""
        names = (
            self.index.get_text(modifier, "name") for modifier in get_modifier_nodes(declaration)
        )
        return any(map(_NOT_NULL.fullmatch, names))


def format_literal(value: Value | None) -> str | None:
    """Returns `true`, `false`, `null` or a small integer, if `value` is one."""
    is_plain = value and value.kind is ValueKind.LITERAL and PLAIN_LITERAL.fullmatch(value.name)
    return value.name if value and is_plain else None


def format_constant(value: Value | None) -> str | None:
    """A plain literal, or a name such as `Locale.ROOT` marked as code."""
    is_constant = value and value.kind is ValueKind.CONSTANT
    return f"`{value.name}`" if value and is_constant else format_literal(value)


def format_list(items: list[str], conjunction: str) -> str:
    """`a`, `a or b`, `a, b or c`."""
    return f" {conjunction} ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def is_as_written(site: Site) -> bool:
    """Whether a declaration has no annotation, such as `@Cacheable`, that adds to its code."""
    return get_annotation_names(site) <= _INERT_ANNOTATIONS


def is_within(inner: Node | None, outer: Node) -> bool:
    """Whether `inner` is a part of `outer`."""
    return inner is not None and outer.start_byte <= inner.start_byte < outer.end_byte
