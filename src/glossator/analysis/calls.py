"""Interprets calls: in order where the callee is fixed and small, and otherwise by its summary."""

from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from glossator.analysis import library
from glossator.analysis.contract_binding import ContractBinding
from glossator.analysis.effects import (
    UNBOUNDED,
    CallSite,
    Summary,
    filter_by_arity,
    is_exit,
    parse_call_site,
)
from glossator.analysis.events import Call, Halt, Mutation, UseKind
from glossator.analysis.expressions import ExpressionInterpreter
from glossator.analysis.file_index import ClassScope, Method, get_arguments
from glossator.analysis.types import BOOLEAN, DOUBLE, STRING, UNKNOWN_TYPE, JavaType
from glossator.analysis.values import (
    NULL,
    THIS,
    TRUE,
    ZERO,
    Formula,
    Value,
    ValueKind,
    create_value,
    is_unknown_test,
    join_formulas,
    merge_values,
    negate_formula,
)

_MAX_CALL_DEPTH = 4
_MAX_CALLER_DEPTH = 50
#: A contract is built recursively, so a more deeply nested call could overflow the stack.
MAX_CONTRACT_DEPTH = 10
_MAX_OVERLOADS = 16


class Invocation(NamedTuple):
    """A call whose receiver and arguments have been evaluated."""

    node: Node
    site: CallSite
    receiver: Value | None
    arguments: tuple[Value, ...]
    is_statement: bool
    #: Whether the callee can throw a checked exception.
    may_throw_checked: bool = True
    is_followed: bool = False

    @property
    def operands(self) -> tuple[Value, ...]:
        """The receiver, which is `this` if the call is unqualified, and then the arguments."""
        return (self.receiver or THIS, *self.arguments)

    def resolve_callees(self, callees: list[Method]) -> Invocation:
        """The call, given the declarations that it can reach; an empty list stands for the JDK."""
        return self._replace(
            may_throw_checked=any(overload.has_throws_clause for overload in callees)
        )


class CallInterpreter(ExpressionInterpreter):
    """Evaluates method calls, constructor calls and `new`."""

    def call_method(self, node: Node, is_statement: bool = False) -> Value:
        """Interprets a `method_invocation`."""
        site, target = parse_call_site(self.index, node), node.child_by_field_name("object")
        receiver = self.evaluate(target) if target else None
        call = Invocation(node, site, receiver, self._evaluate_arguments(node), is_statement)
        if receiver:
            self.emit_use(node, receiver, UseKind.DEREFERENCE)
        named_class = self.find_class(target)
        scope: ClassScope | None = self.context.scope
        if site.receiver == "super":
            scope = self.index.find_class(self.context.scope.superclass_name)
        elif receiver and receiver != THIS:
            scope = named_class or self.index.find_class(receiver.type.name)
        overloads = scope.find_methods(site.name, is_qualified=bool(target)) if scope else []
        if not (callees := self._select_overloads(overloads, call)):
            return self._call_library(call)
        is_on_this = receiver in (None, THIS) or named_class is not None
        call = call.resolve_callees(callees)
        if is_on_this and self._is_predicate(call, callees):
            return self._call_predicate(call)
        return self._call_declared(call, callees, is_on_this)

    def call_constructor(self, node: Node) -> None:
        """Interprets `this(...)` or `super(...)`."""
        scope: ClassScope | None = self.context.scope
        if (name := self.index.get_text(node, "constructor")) == "super":
            scope = self.index.find_class(self.context.scope.superclass_name)
        if outer := node.child_by_field_name("object"):
            self.emit_use(node, self.evaluate(outer), UseKind.DEREFERENCE)
        arguments = self._evaluate_arguments(node)
        call = Invocation(node, CallSite(name, "", len(arguments)), None, arguments, False)
        overloads = scope.methods.get(scope.name, []) if scope else []
        if callees := self._select_overloads(overloads, call):
            self._call_declared(call.resolve_callees(callees), callees, is_on_this=True)
        else:
            self._follow_call(call, None, create_value())

    def create_object(self, node: Node, has_body: bool) -> Value:
        """Interprets `new`, apart from the body of an anonymous class."""
        if (outer := node.children[0]).is_named:
            self.emit_use(node, self.evaluate(outer), UseKind.DEREFERENCE)
        created, arguments = self.index.parse_type(node), self._evaluate_arguments(node)
        call = Invocation(node, CallSite("new", "", len(arguments)), None, arguments, False)
        if created.is_container and not has_body:
            if len(arguments) == 1 and not (source := arguments[0]).type.is_immutable:
                self.emit_use(node, source, UseKind.DEREFERENCE)
                return create_value(ValueKind.COPY, "new", arguments, created, node)
            self._pass_arguments(call)
        else:
            scope = self.index.find_class(created.name)
            overloads = scope.methods.get(scope.name, []) if scope else []
            callees = self._select_overloads(overloads, call)
            summary = self._summarize_callees(callees) if callees else None
            call = call.resolve_callees(callees) if callees else call
            if scope and summary and summary.assigned_fields and THIS not in arguments:
                # These assignments initialize the new object.
                assigned = frozenset(x for x in summary.assigned_fields if x not in scope.fields)
                summary = replace(summary, assigned_fields=assigned)
            self._follow_call(call, summary, create_value())
        return create_value(ValueKind.NEW, created.name, arguments, created, node)

    def call_reference(self, node: Node, receiver: Value) -> None:
        """Applies the summary of the method that a method reference names."""
        name, scope = self.index.file.get_text(node.children[-1]), self.find_class(node.children[0])
        scope = self.context.scope if receiver == THIS else scope
        callees = filter_by_arity(scope.find_methods(name) if scope else [], None)
        call = Invocation(node, CallSite(name, "", None), receiver, (), False)
        self._call_opaque(call, self._summarize_callees(callees) if callees else None)

    def _evaluate_arguments(self, node: Node) -> tuple[Value, ...]:
        return tuple([self.evaluate(argument) for argument in get_arguments(node)])

    def _select_overloads(self, overloads: list[Method], call: Invocation) -> list[Method]:
        """The overloads that the arguments do not rule out."""
        return [
            overload
            for overload in filter_by_arity(overloads, len(call.arguments))
            if overload.is_variadic
            or all(
                map(_may_accept, (p.type for p in overload.parameters), call.arguments, strict=True)
            )
        ]

    def _summarize_callees(self, callees: list[Method]) -> Summary:
        if len(callees) > _MAX_OVERLOADS:
            return UNBOUNDED
        summaries = [self.effects.summarize_method(overload) for overload in callees]
        assigned = [summary.assigned_fields for summary in summaries]
        has_bodies = all(overload.node.child_by_field_name("body") for overload in callees)
        return Summary(
            frozenset[str]().union(*(summary.exceptions for summary in summaries)),
            None if None in assigned else frozenset[str]().union(*filter(None, assigned)),
            has_bodies and all(summary.is_pure for summary in summaries),
            any(summary.may_exit for summary in summaries),
            all(summary.never_returns for summary in summaries),
        )

    def _is_predicate(self, call: Invocation, callees: list[Method]) -> bool:
        """Whether the call is like `isOpen()`, and the file shows no effect of it."""
        if call.arguments or not library.PREDICATE.fullmatch(call.site.name):
            return False
        summary = self._summarize_callees(callees)
        is_inert = summary.assigned_fields == frozenset() and not (
            summary.exceptions or summary.may_exit
        )
        return is_inert and (summary.is_pure or not callees[0].node.child_by_field_name("body"))

    def _call_predicate(self, call: Invocation) -> Value:
        self._emit_call(call)
        name = call.site.name
        if call.site.receiver not in ("", "this"):
            return create_value(ValueKind.CALL, name, call.operands, BOOLEAN, call.node)
        return self.evaluate_predicate(THIS, name)

    def _call_declared(self, call: Invocation, callees: list[Method], is_on_this: bool) -> Value:
        callee, stack = callees[0], self.context.call_stack
        body = callee.node.child_by_field_name("body")
        is_fixed = len(callees) == 1 and is_on_this and not callee.is_overridable
        is_shallow = len(stack) <= _MAX_CALL_DEPTH and self.depth < _MAX_CALLER_DEPTH
        is_usable = not (callee.node.id in stack or callee.is_variadic or callee.node.has_error)
        if body and is_fixed and is_shallow and is_usable and self.state.is_reachable:
            node_count = self.effects.scan_node(callee.node).node_count
            if node_count <= self.callee_budget:
                self.callee_budget -= node_count
                return self._inline_callee(call, callee, body)
        summary = self._summarize_callees(callees)
        types = {self.index.parse_type(overload.node) for overload in callees[:_MAX_OVERLOADS]}
        result_type = types.pop() if len(types) == 1 else UNKNOWN_TYPE
        result = create_value(ValueKind.CALL, call.site.name, call.operands, result_type, call.node)
        return self._follow_call(call, summary if body or len(callees) > 1 else None, result)

    def _inline_callee(self, call: Invocation, callee: Method, body: Node) -> Value:
        bound = {
            parameter.name: self.convert_value(call.node, argument, parameter.type)
            for parameter, argument in zip(callee.parameters, call.arguments, strict=True)
        }
        self._emit_call(call.resolve_callees([]))
        variables, self.state.variables = self.state.variables, bound
        start, context = self.create_checkpoint(), self.context
        return_type = self.index.parse_type(callee.node)
        with self.enter_callee_context(
            scope=callee.scope,
            return_type=return_type,
            call_stack=(*context.call_stack, callee.node.id),
        ):
            self.execute(body)
        returns = self.take_jumps(start, "return")
        self.join_states(start, [self.state, *(returned.state for returned in returns)])
        self.state.variables = dict(variables)
        values = [returned.value for returned in returns if returned.value]
        return merge_values(values or [create_value(type=return_type)])

    def _call_library(self, call: Invocation) -> Value:
        """Interprets a call of a method that the file does not declare."""
        site, receiver, arguments = call.site, call.receiver, call.arguments
        qualified_name = f"{site.receiver}.{site.name}"
        is_known = receiver and (receiver.type.is_container or receiver.type.is_immutable)
        if is_known or site.receiver in library.PURE_CLASSES or site.name in library.CHECKS:
            call = call.resolve_callees([])
        if arguments and (check := library.find_check(self.index, site.receiver, site.name)):
            return self._call_check(call, check)
        if is_exit(site):
            self._emit_halt(call.node)
            return create_value()
        if source := _find_copied_value(call):
            self._emit_call(call)
            self.emit_use(call.node, source, UseKind.DEREFERENCE)
            return create_value(ValueKind.COPY, site.name, [source], source.type, call.node)
        if not arguments and (value := self._call_accessor(call)):
            return value
        is_pure = (
            # A query whose result is discarded is a check, such as `isTrue(n > 0);`.
            (library.QUERY.fullmatch(site.name) and (is_known or not call.is_statement))
            or (receiver and receiver.type.is_immutable)
            or site.receiver in library.PURE_CLASSES
        )
        is_floating = library.FLOATING_FUNCTION.fullmatch(qualified_name)
        result_type = DOUBLE if is_floating else UNKNOWN_TYPE
        if site.receiver == "Math" and any(argument.type.is_floating for argument in arguments):
            result_type = UNKNOWN_TYPE if site.name == "round" else DOUBLE
        result = create_value(ValueKind.CALL, site.name, call.operands, result_type, call.node)
        if is_pure:
            return self._call_query(call, result, can_follow=not is_known)
        if is_known:
            if receiver and receiver.type.is_container and site.name in library.MUTATORS:
                self.emit_event(Mutation, call.node, container=receiver)
            self._call_opaque(call, Summary())
        elif library.INERT_CALL.fullmatch(qualified_name):
            self._emit_opaque_call(call, None)
            for argument in arguments:
                self.emit_use(call.node, argument, UseKind.ESCAPE)
            self.state.record_effect()
        else:
            return self._follow_call(call, None, result)
        return result

    def _call_query(self, call: Invocation, result: Value, can_follow: bool) -> Value:
        """Interprets a call that is assumed to have no side effect."""
        self._emit_call(call)
        if call.arguments and (
            failures := library.find_test(self.index, call.site.receiver, call.site.name)
        ):
            formulas = (
                self._build_failure_formula(call.node, item, call.arguments) for item in failures
            )
            return replace(result, type=BOOLEAN, formula=join_formulas(False, formulas))
        if can_follow and call.arguments and self._can_gain_facts(call):
            contract = self.project.find_contract(call.node)
            if contract and (contract.result_formula or contract.throws):
                binding = ContractBinding(
                    self, contract, call.node, call.operands[0], call.arguments
                )
                result = binding.bind_result(result)
                binding.emit_throws()
        self._pass_arguments(call)
        return result

    def _call_accessor(self, call: Invocation) -> Value | None:
        """Interprets `size()`, `isEmpty()` and the like."""
        name, receiver = call.site.name, call.receiver
        if receiver is None or receiver == THIS:
            return self._call_predicate(call) if library.PREDICATE.fullmatch(name) else None
        if name not in ("size", "length", "isEmpty", "isBlank"):
            return None
        self._emit_call(call)
        if name == "isBlank":
            return self.evaluate_predicate(receiver, name)
        size = self.evaluate_size(receiver, name)
        return (
            self.wrap_formula(self.build_comparison(size, "==", ZERO))
            if name == "isEmpty"
            else size
        )

    def _call_check(self, call: Invocation, check: dict[library.Failure, str]) -> Value:
        self._emit_call(call)
        self.emit_checks(call.node, check, call.arguments)
        return call.arguments[0]

    def emit_checks(
        self, node: Node, check: dict[library.Failure, str], arguments: tuple[Value, ...]
    ) -> None:
        """Throws the exception of each failure in `check` that `arguments` can have."""
        for failure, exception in check.items():
            has_failed = self._build_failure_formula(node, failure, arguments)
            is_valid = negate_formula(has_failed)
            start, passed = self.create_checkpoint(), self.state.assume_formula(is_valid)
            self.enter_branch(self.state.assume_formula(has_failed), start.path, has_failed)
            self.emit_throw(node, exception)
            self.state = passed
            if len(self.jumps) > start.jump_count:
                self.enter_branch(passed, start.path, is_valid)

    def _build_failure_formula(
        self, node: Node, failure: library.Failure, arguments: tuple[Value, ...]
    ) -> Formula:
        value, bound = arguments[0], arguments[min(1, len(arguments) - 1)]
        match failure:
            case library.Failure.NULL:
                return self.build_comparison(value, "==", NULL)
            case library.Failure.FALSE:
                return negate_formula(self.build_test_formula(node, value))
            case library.Failure.EMPTY:
                return self.build_comparison(self.evaluate_size(value, "isEmpty"), "==", ZERO)
            case library.Failure.BLANK:
                return self.build_comparison(self.evaluate_predicate(value, "isBlank"), "==", TRUE)
            case library.Failure.NEGATIVE:
                return self.build_comparison(value, "<", ZERO)
            case library.Failure.AT_LEAST_SECOND_ARGUMENT:
                return self.build_comparison(value, ">=", bound)
            case library.Failure.ABOVE_SECOND_ARGUMENT:
                return self.build_comparison(value, ">", bound)

    def _follow_call(self, call: Invocation, summary: Summary | None, result: Value) -> Value:
        """Applies the callee's contract, or else its `summary`. Returns the refined `result`."""
        contract = self.project.find_contract(call.node) if self._can_gain_facts(call) else None
        if contract is None:
            self._call_opaque(call, summary)
            return result
        self._emit_opaque_call(call._replace(is_followed=True), summary)
        for argument in call.arguments:
            self.emit_use(call.node, argument, UseKind.ESCAPE)
        receiver = call.operands[0] if call.node.type == "method_invocation" else create_value()
        binding = ContractBinding(self, contract, call.node, receiver, call.arguments)
        result = binding.bind_result(result)
        binding.emit_throws()
        binding.apply_effects()
        if call.node.type != "method_invocation":  # Initializers run too.
            self.state.invalidate_heap()
        return result

    def _can_gain_facts(self, call: Invocation) -> bool:
        """Whether the callee's contract can lead to a condition on the member's inputs."""
        state = self.state
        if self.depth > MAX_CONTRACT_DEPTH or self.context.is_in_throw or self.context.caught:
            return False
        if (
            not state.is_reachable
            or state.history.has_unanalyzed_statement
            or any(is_unknown_test(condition.formula) for condition in state.path)
        ):
            return False
        return (
            not state.heap_version
            or (call.is_statement and bool(state.path))
            or any(
                argument.kind is not ValueKind.CALL
                and argument.inputs
                and argument.inputs.isdisjoint(state.history.constrained_inputs)
                for argument in call.arguments
            )
        )

    def _call_opaque(self, call: Invocation, summary: Summary | None) -> None:
        """Applies the effects of a callee that is not interpreted; `summary` is None if unknown."""
        self._emit_opaque_call(call, summary)
        self._pass_arguments(call)
        if call.receiver and call.receiver != THIS:
            self.state.constrain_inputs(call.receiver)
        if call.is_statement:
            self.state.constrain_context()
        if not (summary and summary.is_pure):
            self.state.invalidate_heap()
        if summary:
            self._apply_exits(call, summary)

    def _emit_opaque_call(self, call: Invocation, summary: Summary | None) -> None:
        assigned_fields = summary.assigned_fields if summary else frozenset()
        self._emit_call(call, is_unresolved=summary is None, assigned_fields=assigned_fields)

    def _apply_exits(self, call: Invocation, summary: Summary) -> None:
        state = self.state
        with self.enter_callee_context():
            for exception in sorted(summary.exceptions):
                self.branch_unknown(*call.operands)
                self.emit_throw(call.node, exception, is_certain=False)
                self.state = state
            if summary.may_exit:
                self.branch_unknown(*call.operands)
                self._emit_halt(call.node)
                self.state = state
                self.branch_unknown(*call.operands)
        self.state.is_reachable &= not summary.never_returns

    def _emit_halt(self, node: Node) -> None:
        self.emit_event(Halt, node)
        self.record_jump("halt")

    def _pass_arguments(self, call: Invocation) -> None:
        for argument in call.arguments if call.site.name != "equals" else ():
            self.emit_use(call.node, argument, UseKind.ESCAPE)
        is_total = library.TOTAL_FUNCTION.fullmatch(f"{call.site.receiver}.{call.site.name}")
        if call.arguments and not is_total:
            self.state.constrain_inputs(*call.operands)

    def _emit_call(
        self,
        call: Invocation,
        is_unresolved: bool = False,
        assigned_fields: frozenset[str] | None = frozenset(),
    ) -> None:
        self.emit_event(
            Call,
            call.node,
            name=call.site.name,
            receiver=call.receiver,
            arguments=call.arguments,
            is_statement=call.is_statement,
            is_unresolved=is_unresolved,
            may_throw_checked=call.may_throw_checked and not self.context.is_in_throw,
            assigned_fields=assigned_fields,
            history=self.state.history,
            is_followed=call.is_followed,
        )


def _may_accept(parameter: JavaType, argument: Value) -> bool:
    """False only if `argument` cannot be converted to the type `parameter`."""
    if argument == NULL:
        return not parameter.is_primitive
    actual = argument.type
    if parameter.is_primitive and actual.is_primitive:
        is_narrowed = actual.is_floating and not parameter.is_floating
        return (parameter == BOOLEAN) == (actual == BOOLEAN) and not is_narrowed
    return not any(
        one.is_primitive and (other == STRING or other.is_container)
        for one, other in ((parameter, actual), (actual, parameter))
    )


def _find_copied_value(call: Invocation) -> Value | None:
    """The `x` of `x.clone()`, `List.copyOf(x)` or `Arrays.copyOf(x, x.length)`."""
    name, arguments = f"{call.site.receiver}.{call.site.name}", call.arguments
    if call.site.name == "clone" and not arguments and call.receiver != THIS:
        return call.receiver
    if name.removeprefix("java.util.") == "Arrays.copyOf" and len(arguments) == 2:
        is_whole = arguments[1].kind is ValueKind.SIZE and arguments[1].receiver == arguments[0]
        return arguments[0] if is_whole else None
    return arguments[0] if library.COPY_FACTORY.fullmatch(name) and len(arguments) == 1 else None
