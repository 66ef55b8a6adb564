"""Restates the contract of a callee in the terms of one call."""

from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from glossator.analysis.call_contracts import FLAG_PREFIX, CallContract, ContractThrow, ForeignField
from glossator.analysis.expressions import ExpressionInterpreter
from glossator.analysis.file_index import Field
from glossator.analysis.type_outlines import MemberOutline
from glossator.analysis.types import BOOLEAN
from glossator.analysis.values import (
    ALWAYS,
    NEVER,
    NULL,
    THIS,
    TRUE,
    Comparison,
    Formula,
    History,
    Value,
    ValueKind,
    create_value,
    join_formulas,
    map_comparisons,
    negate_formula,
)


class ContractBinding:
    """Applies `contract` to the state of `machine`, at the call `node`.

    `receiver` is `THIS` for an unqualified call, and an unknown value for a constructor.
    """

    def __init__(
        self,
        machine: ExpressionInterpreter,
        contract: CallContract,
        node: Node,
        receiver: Value,
        arguments: Sequence[Value],
    ) -> None:
        self._machine, self._node, self._receiver = machine, node, receiver
        self.contract = contract
        self._entry_history = machine.state.history
        self._values: dict[Value, Value] = {}
        names = contract.callee.parameter_names
        if contract.callee.is_variadic:
            fixed_count = len(names) - 1
            arguments = [*arguments[:fixed_count], create_value(operands=arguments[fixed_count:])]
        self._arguments = {
            name: machine.convert_value(node, argument, parameter_type)
            for name, argument, parameter_type in zip(
                names, arguments, contract.parameter_types, strict=True
            )
        }

    def emit_throws(self) -> None:
        """Emits the callee's exceptions, and continues in the state in which it has returned."""
        machine, contract = self._machine, self.contract
        state = machine.state
        for throw in contract.throws:
            machine.state = state.copy()
            condition = self._emit_throw(throw)
            if throw.is_certain and throw.path:
                state.restrict_path(negate_formula(condition))
        machine.state = state
        state.is_reachable &= contract.history is not None
        for name in sorted(contract.non_null_parameters):
            if (argument := self._arguments[name]).kind is ValueKind.CHOICE:
                state.constrain_inputs(argument)
            state.restrict_path(Comparison(argument, "!=", NULL))

    def apply_effects(self) -> None:
        """Records what the callee can have changed or rejected."""
        state, history = self._machine.state, self.contract.history or History()
        constrained = self._bind_inputs(history.constrained_inputs)
        state.constrain_inputs(Value(ValueKind.UNKNOWN, inputs=constrained))
        if history.has_unanalyzed_statement:
            state.constrain_inputs(self._receiver, *self._arguments.values())
        if history.constrained_inputs or history.effect_count:
            state.constrain_context()
        if history.effect_count:
            state.invalidate_heap()

    def bind_result(self, result: Value) -> Value:
        """Returns `result`, the value of the call, with what the contract says about it."""
        if name := self.contract.returned_parameter:
            return self._arguments[name]
        if formula := self.contract.result_formula:
            return replace(result, type=BOOLEAN, formula=self._bind_formula(formula))
        return result

    def _emit_throw(self, throw: ContractThrow) -> Formula:
        """Returns the condition under which `throw` is reached."""
        machine, formulas = self._machine, []
        for condition in throw.path:
            formulas.append(formula := self._bind_formula(condition.formula))
            machine.state.restrict_path(formula)
            machine.enter_branch(machine.state, machine.state.path, formula)
            if not machine.state.is_reachable:
                return NEVER
        if not throw.is_certain:
            machine.branch_unknown()
        for name in sorted(throw.non_null_parameters):
            machine.state.restrict_path(Comparison(self._arguments[name], "!=", NULL))
        with machine.enter_callee_context():
            machine.emit_throw(self._node, machine.spell_type(throw.exception), throw.is_certain)
        return join_formulas(True, formulas)

    def _bind_formula(self, formula: Formula) -> Formula:
        return map_comparisons(formula, self._bind_comparison)

    def _bind_comparison(self, comparison: Comparison) -> Formula:
        left, right = map(self._bind_value, (comparison.left, comparison.right))
        if right == TRUE and (left.formula or left.kind is ValueKind.LITERAL):
            formula = left.formula or (ALWAYS if left == TRUE else NEVER)
            formula = map_comparisons(formula, lambda part: self._add_history(part, comparison))
            return formula if comparison.operator == "==" else negate_formula(formula)
        bound = Comparison(left, comparison.operator, right, comparison.holds_for_nan)
        return self._machine.fold_comparison(self._add_history(bound, comparison))

    def _add_history(self, bound: Comparison, original: Comparison) -> Comparison:
        """Returns `bound` with all that happened before the callee evaluated `original`."""
        effect_count, has_unanalyzed_statement, constrained_inputs = original.history
        history = History(
            self._entry_history.effect_count + effect_count,
            has_unanalyzed_statement,
            self._bind_inputs(constrained_inputs),
        )
        return replace(bound, history=history.merge(self._entry_history))

    def _bind_inputs(self, names: frozenset[str]) -> frozenset[str]:
        inputs = set[str]()
        for name in names:
            if name in self._arguments:
                inputs |= self._arguments[name].inputs
            elif self._receiver != THIS:
                inputs |= self._receiver.inputs
            else:
                assigned = self._machine.state.fields.items()
                inputs.update([name], *(x.inputs for field, x in assigned if field.name == name))
        return frozenset(inputs)

    def _bind_value(self, value: Value) -> Value:
        if value.kind is ValueKind.LITERAL:
            return value
        if value not in self._values:
            inputs = self._bind_inputs(value.inputs)
            unknown = replace(create_value(type=value.type), inputs=inputs)
            self._values[value] = self._find_caller_value(value) or unknown
        return self._values[value]

    def _find_caller_value(self, value: Value) -> Value | None:
        machine = self._machine
        if value.kind is ValueKind.OPERATION and value.operands:
            operands = map(self._bind_value, value.operands)
            return create_value(value.kind, value.name, operands, value.type)
        if value.version:
            return None
        match value.kind:
            case ValueKind.PARAMETER:
                return self._arguments[value.name]
            case ValueKind.THIS:
                return self._receiver
            case ValueKind.CONSTANT:
                return self._bind_constant(value)
            case ValueKind.FIELD:
                return self._bind_field(value, self.contract.fields[value.name])
            case ValueKind.SIZE if value.receiver:
                receiver = self._bind_value(value.receiver)
                return machine.evaluate_size(receiver, value.operands[0].name)
            case ValueKind.PREDICATE if value.receiver:
                return machine.evaluate_predicate(self._bind_value(value.receiver), value.name)
        return None

    def _bind_constant(self, value: Value) -> Value:
        outline = self.contract.fields.get(value.name)
        if outline is None:
            return value
        if field := self._find_own_field(outline):
            return replace(value, name=field.name, field=field)
        name = f"{outline.owner.name}.{outline.name}"
        return replace(value, name=name, field=self._get_foreign_field(value, outline))

    def _bind_field(self, value: Value, outline: MemberOutline) -> Value | None:
        machine, state = self._machine, self._machine.state
        if self._receiver != THIS and not outline.is_static:
            is_flag = value.type == BOOLEAN and outline.owner is self.contract.callee.owner
            return (
                machine.evaluate_predicate(self._receiver, FLAG_PREFIX + value.name)
                if is_flag
                else None
            )
        if field := self._find_own_field(outline):
            return state.read_field(field)
        # The analysis does not track an assignment to a field of another file.
        is_unchanged = not self._entry_history.effect_count and not outline.is_static
        return state.read_field(self._get_foreign_field(value, outline)) if is_unchanged else None

    def _find_own_field(self, outline: MemberOutline) -> Field | None:
        machine = self._machine
        if outline.owner.file is not machine.resolver.outline:
            return None
        scope = machine.index.find_class(outline.owner.name)
        return scope.fields.get(outline.name) if scope else None

    def _get_foreign_field(self, value: Value, outline: MemberOutline) -> Field:
        modifiers = outline.modifiers | {outline.visibility}
        field = ForeignField(outline.name, value.type, modifiers, None, self._node, outline)
        return self._machine.foreign_fields.setdefault(outline, field)
