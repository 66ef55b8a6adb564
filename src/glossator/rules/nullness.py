"""Whether a parameter accepts null, from the code and from annotations such as `@Nullable`."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from glossator.analysis.events import Call, FieldWrite, Halt, Return, Throw, Use, UseKind
from glossator.analysis.file_index import FileIndex, Parameter
from glossator.analysis.flow import analyze_member, get_argument_value
from glossator.analysis.solver import decide_formula, get_conjuncts
from glossator.analysis.values import NULL, Comparison, Value
from glossator.java.declarations import get_modifier_nodes
from glossator.java.sites import Tag
from glossator.rules.body import PLAIN_NAME, Body
from glossator.rules.templates import Template

_NULLABLE = re.compile(r"(?:\w+\.)*(?:Nullable(?:Decl)?|CheckForNull)")
_REJECTING_NAME = re.compile(
    "throw|fail|error|reject|missing|illegal|invalid(?!ate)", re.IGNORECASE
)
#: Each one costs another analysis of the member.
_MAX_NULL_TESTED = 12


def find_annotated_notes(body: Body) -> Iterator[tuple[Tag, str]]:
    """Yields the notes that annotations give. They need no body."""
    for parameter in body.method.parameters:
        tag = Tag("param", parameter.name)
        if parameter.declaration.type != "formal_parameter" or not PLAIN_NAME.fullmatch(
            parameter.name
        ):
            continue
        if is_nullable(body.index, parameter.declaration):
            yield tag, Template.NULLABLE_ARGUMENT.form
        elif body.forbids_null(parameter.declaration) and not parameter.type.is_primitive:
            yield tag, Template.NON_NULL_ARGUMENT.form
    if body.return_type.is_primitive or body.return_type.name in ("", "void"):
        return
    if is_nullable(body.index, body.site.member):
        yield Tag("return"), Template.NULLABLE_RESULT.form
    elif body.forbids_null(body.site.member):
        yield Tag("return"), Template.NON_NULL_RESULT.form


def is_nullable(index: FileIndex, declaration: Node) -> bool:
    """Whether a variable or a method has an annotation such as `@Nullable`.

    Before an array type, a type annotation such as JSpecify's is about the elements.
    """
    names = (index.get_text(modifier, "name") for modifier in get_modifier_nodes(declaration))
    if not any(map(_NULLABLE.fullmatch, names)):
        return False
    is_type_annotation = any(
        "jspecify" in name or "checkerframework" in name for name in index.imports
    )
    return not (is_type_annotation and index.parse_type(declaration).name == "[]")


def requires_non_null(body: Body, parameter: Parameter) -> bool:
    """Whether every call dereferences `parameter`, and nothing can discard the exception."""
    if parameter.type.is_primitive or parameter.declaration.type == "spread_parameter":
        return False
    # A `return` in a `finally` clause discards the exception.
    outermost = (body.block, *body.statements)
    if body.scan.has_finally and any(event.node not in outermost for event in body.returns):
        return False
    argument = get_argument_value(parameter)
    return bool(body.returns) and any(
        use.value == argument and use.kind is UseKind.DEREFERENCE and not use.path
        for use in body.flow.select_events(Use)
    )


def accepts_null(body: Body, parameter: Parameter) -> bool:
    """Whether the body tests for null, and a call that passes null cannot fail because of it."""
    if parameter.type.is_primitive or not body.summary.has_null:
        return False
    tested = body.flow.null_tests
    if parameter.name not in tested or len(tested) > _MAX_NULL_TESTED:
        return False
    argument = get_argument_value(parameter)
    if body.forbids_null(parameter.declaration) or _reports_null(body, argument):
        return False
    flow = analyze_member(body.site.file, body.site.member, parameter.name, body.resolver)
    first_test = flow.null_tests.get(parameter.name)
    if first_test is None or not (flow.is_complete and flow.select_events(Return)):
        return False
    for position, event in enumerate(flow.events):
        # Before the test, only a use of the argument itself can depend on its being null.
        is_dependent = position >= first_test
        match event:
            # A test in a `finally` clause can decide whether an earlier exception is discarded.
            case Throw() | Halt() if is_dependent or body.scan.has_finally:
                return False
            case Call() if is_dependent and _REJECTING_NAME.search(event.name):
                return False
            case Use(value=value, is_null_excluded=False):
                if argument in value.alternatives or (is_dependent and NULL in value.alternatives):
                    return False
            case FieldWrite(value=value) | Return(value=value) if value:
                if argument in value.alternatives:
                    return False
    return _branches_on_null(body, argument)


def _branches_on_null(body: Body, argument: Value) -> bool:
    """Whether no null test is only an argument, as that of `check(p != null)` is."""
    is_null = Comparison(argument, "==", NULL)
    formulas = (
        argument.formula for call in body.flow.select_events(Call) for argument in call.arguments
    )
    return not any(
        formula and decide_formula(formula, [is_null]) is not None for formula in formulas
    )


def _reports_null(body: Body, argument: Value) -> bool:
    """Whether a method that could throw or exit unseen is called because `argument` is null."""
    is_null = Comparison(argument, "==", NULL)
    return any(
        decide_formula(is_null, get_conjuncts(condition.formula for condition in call.path))
        or any(decide_formula(condition.formula, [is_null]) for condition in call.path)
        for call in body.flow.select_events(Call)
        if call.is_unresolved and call.is_statement
    )
