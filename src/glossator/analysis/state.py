"""The abstract state at one program point."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from glossator.analysis.events import Path
from glossator.analysis.file_index import Field
from glossator.analysis.solver import decide_formula, get_conjuncts
from glossator.analysis.values import (
    NULL,
    Comparison,
    Formula,
    History,
    Value,
    ValueKind,
    create_version,
    iterate_comparisons,
    merge_values,
)

#: Forgetting older comparisons keeps each operation on a state bounded.
_MAX_KNOWN = 64


@dataclass(slots=True)
class State:
    """The values of the variables, and what is known about them."""

    variables: dict[str, Value]
    #: The fields that were assigned since `heap_version` last changed.
    fields: dict[Field, Value] = field(default_factory=dict)
    #: 0 until code runs that can change fields or collections without the analysis seeing it.
    heap_version: int = 0
    known: tuple[Comparison, ...] = ()
    path: Path = ()
    history: History = field(default_factory=History)
    is_reachable: bool = True

    def copy(self) -> State:
        """A state that can change independently."""
        return State(
            dict(self.variables),
            dict(self.fields),
            self.heap_version,
            self.known,
            self.path,
            self.history,
            self.is_reachable,
        )

    def assume_formula(self, formula: Formula) -> State:
        """A copy in which `formula` holds; unreachable if it cannot."""
        state = self.copy()
        state.restrict_path(formula)
        return state

    def restrict_path(self, formula: Formula) -> None:
        """Records that `formula` holds."""
        if (result := decide_formula(formula, self.known)) is None:
            self.known = (*self.known, *get_conjuncts([formula]))[-_MAX_KNOWN:]
        elif not result:
            self.is_reachable = False

    def read_field(self, target: Field) -> Value:
        """The current value of `target`."""
        if target in self.fields:
            return self.fields[target]
        version = 0 if target.is_final else self.heap_version
        inputs = frozenset({target.name})
        return Value(ValueKind.FIELD, target.name, version, None, target, target.type, (), inputs)

    def record_effect(self) -> None:
        """Records a side effect."""
        effect_count, has_unanalyzed_statement, constrained_inputs = self.history
        self.history = History(effect_count + 1, has_unanalyzed_statement, constrained_inputs)

    def record_unanalyzed_statement(self) -> None:
        """Records a statement that could reject any input."""
        if not self.history.has_unanalyzed_statement:
            self.history = self.history._replace(has_unanalyzed_statement=True)

    def constrain_inputs(self, *values: Value) -> None:
        """Records an operation that throws for some of `values`."""
        for value in values:
            if not value.inputs <= (inputs := self.history.constrained_inputs):
                self.history = self.history._replace(constrained_inputs=inputs | value.inputs)

    def constrain_context(self) -> None:
        """Records a call that can throw, which the path selects and which can read the fields."""
        comparisons = iterate_comparisons(*(condition.formula for condition in self.path))
        operands = (side for item in comparisons for side in (item.left, item.right))
        self.constrain_inputs(*operands, *self.fields.values())

    def invalidate_heap(self) -> None:
        """Records a side effect that can change any collection or non-final field."""
        self.record_effect()
        self.heap_version = create_version()
        previous, self.fields = self.fields, {}
        for target, value in previous.items():
            if target.is_final:
                self.fields[target] = value
            elif NULL in value.alternatives:
                self.fields[target] = merge_values([self.read_field(target), NULL])


def merge_states(states: Sequence[State]) -> State:
    """The state after any one of `states`, with the path of the first reachable one."""
    first, *others = [state for state in states if state.is_reachable] or states[:1]
    merged = first.copy()
    for other in others:
        variables = merged.variables
        merged.variables = {
            name: value if value is variables[name] else merge_values([variables[name], value])
            for name, value in other.variables.items()
            if name in variables
        }
        merged.fields = {
            target: merge_values([merged.read_field(target), other.read_field(target)])
            for target in merged.fields | other.fields
        }
        if merged.heap_version != other.heap_version:
            merged.heap_version = create_version()
        if merged.known is not other.known:
            shared = set(map(id, other.known))
            merged.known = tuple(
                comparison for comparison in merged.known if id(comparison) in shared
            )
        merged.history = merged.history.merge(other.history)
    return merged
