"""What a call does, in terms of the callee's parameters and fields, and with no syntax tree.

A contract is built once from the callee's flow. `contract_binding` restates it for each caller.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from glossator.analysis.effects import ANY_EXCEPTION
from glossator.analysis.events import Condition, Exit, Flow, Halt, Path, Return, Throw, Use, UseKind
from glossator.analysis.file_index import Field, Parameter
from glossator.analysis.library import PREDICATE
from glossator.analysis.solver import decide_formula
from glossator.analysis.type_names import UNRESOLVED, ResolvedType
from glossator.analysis.type_outlines import MemberOutline
from glossator.analysis.type_resolver import Declaration
from glossator.analysis.types import BOOLEAN, INT, JavaType
from glossator.analysis.values import (
    ALWAYS,
    FALSE,
    NEVER,
    NULL,
    TRUE,
    Comparison,
    Formula,
    History,
    Value,
    ValueKind,
    iterate_comparisons,
    join_formulas,
    map_comparisons,
)
from glossator.java.sites import Visibility

#: Starts the name of a `PREDICATE` that is a boolean field of its receiver, and not a method.
FLAG_PREFIX = "."
#: Later exceptions are represented by one of an unknown class.
_MAX_THROW_COUNT = 16
_MAX_PATH_LENGTH = 8
_MAX_OPERAND_DEPTH = 2


@dataclass(frozen=True, eq=False)
class ForeignField(Field):
    """A field that another file declares. Its `declaration` is the call that reads it."""

    outline: MemberOutline


class ContractThrow(NamedTuple):
    """A `Throw` event of the callee."""

    exception: ResolvedType
    path: Path
    #: The parameters that `path` tests, and that have been dereferenced or checked for null.
    non_null_parameters: frozenset[str]
    is_certain: bool


@dataclass(frozen=True)
class CallContract:
    """The exceptions, the effects and the result of `callee`."""

    callee: MemberOutline
    parameter_types: tuple[JavaType, ...]
    throws: tuple[ContractThrow, ...]
    #: The fields and constants that the formulas name.
    fields: dict[str, MemberOutline]
    #: What can have happened when the call returns; None if it never does.
    history: History | None
    #: The parameters that are not null if the call returns.
    non_null_parameters: frozenset[str]
    #: The parameter that every `return` yields.
    returned_parameter: str | None
    #: The condition under which a static predicate returns true.
    result_formula: Formula | None
    #: The class of which every `return` yields a new instance.
    created_type: ResolvedType | None


def build_contract(declaration: Declaration, flow: Flow) -> CallContract | None:
    """Builds the contract of a method or constructor from its `flow`; None if that is unknown."""
    site, resolver = declaration
    callee = resolver.get_signature(site)
    if not (callee and flow.is_complete) or flow.select_events(Halt):
        return None
    detacher, returns = _Detacher(declaration), flow.select_events(Return)
    throws = [
        detacher.detach_throw(throw, flow.parameters)
        for throw in flow.select_events(Throw)[: _MAX_THROW_COUNT + 1]
    ]
    if len(throws) > _MAX_THROW_COUNT:
        throws[-1] = ContractThrow(UNRESOLVED, (), frozenset(), False)
    non_null_parameters = _find_non_null_parameters(flow.parameters, returns)
    history = _merge_histories(flow, returns, non_null_parameters)
    if history and len(throws) > _MAX_THROW_COUNT:
        history = history._replace(has_unanalyzed_statement=True)
    results = [event.value for event in returns if event.value and event.is_certain]
    results = results if len(results) == len(returns) else []
    kinds = {(value.kind, value.name) for result in results for value in result.alternatives}
    kind, name = kinds.pop() if len(kinds) == 1 else (None, "")
    is_predicate = callee.is_static and history and not history.effect_count and not throws
    return CallContract(
        callee,
        tuple(parameter.type for parameter in flow.parameters),
        tuple(throws),
        detacher.fields,
        history,
        non_null_parameters,
        name if kind is ValueKind.PARAMETER else None,
        detacher.detach_result(returns) if is_predicate and results else None,
        resolver.resolve_type(name, site) if kind is ValueKind.NEW and name else None,
    )


def _find_non_null_parameters(
    parameters: Sequence[Parameter], exits: Sequence[Exit]
) -> frozenset[str]:
    return frozenset(
        parameter.name
        for parameter in parameters
        if not parameter.type.is_primitive
        and all(
            decide_formula(
                Comparison(Value(ValueKind.PARAMETER, parameter.name), "!=", NULL), event.known
            )
            for event in exits
        )
    )


def _merge_histories(
    flow: Flow, returns: list[Return], non_null_parameters: frozenset[str]
) -> History | None:
    if not returns:
        return None
    # Whether these make the call throw for null depends on the branches that it takes.
    dereferenced = frozenset[str]().union(
        *(
            use.value.inputs
            for use in flow.select_events(Use)
            if use.kind is UseKind.DEREFERENCE and not use.is_null_excluded
        )
    )
    history = History(constrained_inputs=dereferenced - non_null_parameters)
    for event in returns:
        history = history.merge(event.history)
    return history


class _Detacher:
    """Copies formulas without their references to the syntax tree of `declaration`."""

    def __init__(self, declaration: Declaration) -> None:
        self._site, self._resolver = declaration
        self.fields: dict[str, MemberOutline] = {}

    def detach_throw(self, throw: Throw, parameters: Sequence[Parameter]) -> ContractThrow:
        comparisons = iterate_comparisons(*(formula for formula, _ in throw.path))
        inputs = {name for comparison in comparisons for name in comparison.inputs}
        tested = [parameter for parameter in parameters if parameter.name in inputs]
        is_unknown = throw.exception == ANY_EXCEPTION
        path = tuple(
            Condition(self._detach_formula(formula), effect_count)
            for formula, effect_count in throw.path[-_MAX_PATH_LENGTH:]
        )
        return ContractThrow(
            UNRESOLVED if is_unknown else self._resolver.resolve_type(throw.exception, self._site),
            path,
            _find_non_null_parameters(tested, [throw]),
            throw.is_certain and len(path) == len(throw.path),
        )

    def detach_result(self, returns: list[Return]) -> Formula | None:
        """Returns the condition under which the result is true, if it is a boolean."""
        branches = []
        for event in returns:
            if not (event.value and event.value.type == BOOLEAN) or len(returns) > _MAX_PATH_LENGTH:
                return None
            constant = {TRUE: ALWAYS, FALSE: NEVER}.get(event.value)
            result = (
                constant
                or event.value.formula
                or Comparison(event.value, "==", TRUE, history=event.history)
            )
            branches.append(join_formulas(True, [*(formula for formula, _ in event.path), result]))
        return self._detach_formula(join_formulas(False, branches))

    def _detach_formula(self, formula: Formula) -> Formula:
        return map_comparisons(formula, self._detach_comparison)

    def _detach_comparison(self, comparison: Comparison) -> Comparison:
        left, history = comparison.left, comparison.history
        is_predicate = left.kind is ValueKind.CALL and PREDICATE.fullmatch(left.name)
        if is_predicate and len(left.operands) == 1 and not history.effect_count:
            left = replace(
                left, kind=ValueKind.PREDICATE, version=0, receiver=left.operands[0], type=BOOLEAN
            )
        return replace(
            comparison, left=self._detach_value(left), right=self._detach_value(comparison.right)
        )

    def _detach_value(self, value: Value, depth: int = _MAX_OPERAND_DEPTH) -> Value:
        kind, name, operands = value.kind, value.name, value.operands
        if value.field:
            outline = self._find_outline(value.field)
            is_hidden = outline is None or outline.visibility is Visibility.PRIVATE
            if kind is ValueKind.CONSTANT and is_hidden and value.field.small_integer:
                return Value(ValueKind.LITERAL, value.field.small_integer, type=INT)
            if outline is None or self.fields.setdefault(name, outline) is not outline:
                kind = ValueKind.UNKNOWN
        if kind is ValueKind.OPERATION and depth:
            operands = tuple(self._detach_value(operand, depth - 1) for operand in operands)
        elif kind is not ValueKind.SIZE:
            operands = ()
        receiver = value.receiver and self._detach_value(value.receiver, depth)
        return Value(kind, name, value.version, receiver, None, value.type, operands, value.inputs)

    def _find_outline(self, field: Field) -> MemberOutline | None:
        if isinstance(field, ForeignField):
            return field.outline
        return self._resolver.locate_node(field.declaration)[0].fields.get(field.name)
