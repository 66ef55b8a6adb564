"""Interprets statements. A loop's body is interpreted once, for an arbitrary iteration."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tree_sitter import Node

from glossator.analysis.calls import MAX_CONTRACT_DEPTH, CallInterpreter
from glossator.analysis.effects import ANY_EXCEPTION, strip_parentheses
from glossator.analysis.events import Event, Exit, Handler, Origin, Return, Use, UseKind
from glossator.analysis.expressions import Split
from glossator.analysis.state import State
from glossator.analysis.type_names import ResolvedType
from glossator.analysis.types import UNKNOWN_TYPE, JavaType
from glossator.analysis.values import (
    ALWAYS,
    NEVER,
    Value,
    ValueKind,
    create_unknown_test,
    create_value,
    merge_values,
    negate_formula,
)
from glossator.java.parsing import TYPE_DECLARATIONS, JavaFile, get_code_children

_LOOPS = ("while_statement", "do_statement", "for_statement", "enhanced_for_statement")
_DECLARATIONS = ("local_variable_declaration", "field_declaration", "constant_declaration")
_MAX_PRECEDING_HANDLERS = 16


class Interpreter(CallInterpreter):
    """Executes the body of a member."""

    #: The number of events of completed top-level statements, which no `finally` can change.
    final_event_count = 0

    def execute_body(self, body: Node) -> None:
        """Interprets a member's own body. Each branch of a final `if` gets its own `Return`."""
        statements = get_code_children(body)
        final = statements.pop() if statements and statements[-1].type == "if_statement" else None
        for statement in statements:
            self.execute(statement)
            self.final_event_count = len(self.events)
        is_split = final and self.state.is_reachable
        for state in self._execute_branches(final) if final and is_split else [self.state]:
            self.state = state
            self._emit_return(body, None)

    def execute(self, node: Node) -> None:
        """Interprets a statement."""
        if self.state.is_reachable:
            self.increment_depth()
            self._dispatch_statement(node)
            self.depth -= 1

    def evaluate_compound(self, node: Node) -> Value:
        """Interprets an expression that can run statements: a call, a lambda or a `switch`."""
        match node.type:
            case "method_invocation":
                return self.call_method(node)
            case "object_creation_expression":
                body = next((child for child in node.children if child.type == "class_body"), None)
                value = self.create_object(node, has_body=body is not None)
                if body:
                    self.execute_deferred(body)
                return value
            case "switch_expression":
                return self._execute_switch(node, is_expression=True)
            case "lambda_expression":
                self.execute_deferred(node)
            case "method_reference":
                self._defer_reference(node)
            case _:
                operands = [self.evaluate(child) for child in get_code_children(node)]
                for operand in operands:
                    self.emit_use(node, operand, UseKind.ESCAPE)
                return create_value(operands=operands)
        return create_value(ValueKind.OPERATION, "lambda", node=node)

    def execute_deferred(self, node: Node) -> None:
        """Interprets the code in a lambda or a class body, without changing the current state."""
        with self._enter_deferred():
            self.increment_depth()
            if node.type.endswith(("_body", "_declarations")):
                members = get_code_children(node)
                for member in sorted(members, key=lambda node: node.type not in _DECLARATIONS):
                    self._define_member(member)
            elif body := node.child_by_field_name("body"):
                self._declare_parameters(node)
                if body.type in ("block", "constructor_body"):
                    self.execute(body)
                elif body.type.endswith("_body"):
                    self.execute_deferred(body)
                else:
                    self.emit_use(body, self.evaluate(body), UseKind.ESCAPE)
            self.depth -= 1

    @contextmanager
    def _enter_deferred(self) -> Iterator[None]:
        state, jump_count = self.state, len(self.jumps)
        self.branch_unknown()
        self.state.invalidate_heap()
        with self.enter_context(
            origin=Origin.DEFERRED, caught=(), handler=None, return_type=UNKNOWN_TYPE
        ):
            yield
        self.state = state
        del self.jumps[jump_count:]

    def _define_member(self, member: Node) -> None:
        if member.type in _DECLARATIONS:
            self._declare_variables(member)
            for declarator in member.children_by_field_name("declarator"):
                name = self.index.get_text(declarator, "name")
                self.emit_use(declarator, self.state.variables[name], UseKind.ESCAPE)
                self.declare_local(
                    name, create_value(type=self.index.parse_type(member, declarator))
                )
        elif member.type in ("block", "static_initializer"):
            with self._enter_deferred():
                self.execute(member)
        else:
            self.execute_deferred(member)

    def _declare_parameters(self, node: Node) -> None:
        for parameter in self.index.parse_parameters(node):
            self.declare_local(parameter.name, create_value(type=parameter.type))
        untyped = node.child_by_field_name("parameters")
        if untyped and untyped.type != "formal_parameters":
            self.declare_patterns(untyped)

    def _defer_reference(self, node: Node) -> None:
        target = get_code_children(node)[0]
        if target.type.endswith("_type"):
            return
        receiver = self.evaluate(target)
        self.emit_use(node, receiver, UseKind.DEREFERENCE)
        self.emit_use(node, receiver, UseKind.ESCAPE)
        with self._enter_deferred():
            self.call_reference(node, receiver)

    def _dispatch_statement(self, node: Node) -> None:
        match kind := node.type:
            case "block" | "constructor_body" | "static_initializer":
                with self._enter_block():
                    for statement in get_code_children(node):
                        self.execute(statement)
            case "expression_statement":
                self._execute_expression(get_code_children(node)[0])
            case "if_statement":
                start = self.create_checkpoint()
                self.join_states(start, self._execute_branches(node))
            case "return_statement":
                values = [self.evaluate(child) for child in get_code_children(node)]
                value = (
                    self.convert_value(node, values[0], self.context.return_type)
                    if values
                    else None
                )
                self._emit_return(node, value)
            case "throw_statement":
                self._execute_throw(node)
            case "break_statement" | "continue_statement":
                label = "".join(map(self.index.file.get_text, get_code_children(node)))
                self.record_jump(f"{kind.removesuffix('_statement')} {label}")
            case "yield_statement":
                self.record_jump("yield", self.evaluate(get_code_children(node)[0]))
            case "labeled_statement":
                self._execute_labeled(node)
            case "switch_expression":
                self._execute_switch(node, is_expression=False)
            case "try_statement" | "try_with_resources_statement":
                self._execute_try(node)
            case "synchronized_statement":
                self._execute_synchronized(node)
            case "assert_statement":
                self._execute_assert(node)
            case "explicit_constructor_invocation":
                self.call_constructor(node)
            case _ if kind in _DECLARATIONS:
                self._declare_variables(node)
            case _ if kind in _LOOPS:
                self._execute_loop(node, "")
            case _ if kind in TYPE_DECLARATIONS or kind == "enum_constant":
                self.execute_deferred(node)
            case _ if node.is_named:
                self._execute_expression(node)

    @contextmanager
    def _enter_block(self) -> Iterator[None]:
        outer_names = set(self.state.variables)
        jump_count = len(self.jumps)
        yield
        for state in (self.state, *(jump.state for jump in self.jumps[jump_count:])):
            for name in state.variables.keys() - outer_names:
                del state.variables[name]

    def _execute_expression(self, node: Node) -> None:
        if node.type == "method_invocation":
            self.call_method(node, is_statement=True)
        else:
            self.evaluate(node)

    def _declare_variables(self, node: Node) -> None:
        for declarator in node.children_by_field_name("declarator"):
            value = self.evaluate_child(declarator, "value")
            value = self.convert_value(declarator, value, self.index.parse_type(node, declarator))
            self.declare_local(self.index.get_text(declarator, "name"), value)

    def _emit_return(self, node: Node, value: Value | None) -> None:
        if self.context.origin is Origin.MEMBER:
            self.emit_event(Return, node, value=value, is_certain=True)
        elif value and self.context.origin is Origin.DEFERRED:
            self.emit_use(node, value, UseKind.ESCAPE)
        self.record_jump("return", value)

    def _execute_throw(self, node: Node) -> None:
        with self.enter_context(is_in_throw=True):
            value = self.evaluate(get_code_children(node)[0])
        if value.kind is ValueKind.NEW:
            self.emit_throw(node, value.name)
        elif created := self._find_created_type(value):
            self.emit_throw(node, self.spell_type(created))
        else:
            is_caught = value.kind is ValueKind.UNKNOWN and value.name == "catch"
            self.emit_throw(node, value.type.name if is_caught else ANY_EXCEPTION, is_certain=False)

    def _find_created_type(self, value: Value) -> ResolvedType | None:
        """The class of `value`, if it is the result of a factory method."""
        is_call = value.kind is ValueKind.CALL and self.depth <= MAX_CONTRACT_DEPTH
        contract = self.project.find_contract(value.node) if is_call and value.node else None
        return contract.created_type if contract else None

    def _execute_branches(self, node: Node) -> list[State]:
        """The states after each branch of an `if`."""
        formula, if_true, if_false = self.split_condition(get_code_children(node)[0])
        path, jump_count = if_true.path, len(self.jumps)
        self.enter_branch(if_true, path, formula)
        self._execute_child(node, "consequence")
        after_true = self.state
        # Where the first branch only throws, its condition is a precondition and not a path.
        has_only_thrown = not after_true.is_reachable and len(self.jumps) == jump_count
        self.enter_branch(if_false, path, ALWAYS if has_only_thrown else negate_formula(formula))
        self._execute_child(node, "alternative")
        return [after_true, self.state]

    def _execute_child(self, node: Node, field_name: str) -> None:
        for child in node.children_by_field_name(field_name):
            self.execute(child)

    def _execute_labeled(self, node: Node) -> None:
        label, *statements = get_code_children(node)
        start, name = self.create_checkpoint(), self.index.file.get_text(label)
        for statement in statements:
            if statement.type in _LOOPS:
                self._execute_loop(statement, name)
            else:
                self.execute(statement)
        breaks = self.take_jumps(start, f"break {name}")
        self.join_states(start, [self.state, *(jump.state for jump in breaks)])

    def _execute_loop(self, node: Node, label: str) -> None:
        with self._enter_block():
            self._execute_child(node, "init")
            if source := node.child_by_field_name("value"):
                self.emit_use(node, iterated := self.evaluate(source), UseKind.DEREFERENCE)
                element = create_value(operands=[iterated], type=self.index.parse_type(node))
                self.declare_local(self.index.get_text(node, "name"), element)
            start = self.create_checkpoint()
            condition = node.child_by_field_name("condition")
            if not (condition and strip_parentheses(condition).type == "false"):  # It can repeat.
                self.invalidate_assigned(node)
            self.branch_unknown()
            with self.enter_context(is_in_loop_or_try=True):
                finished = self._execute_iteration(node, label)
            finished.history = finished.history.merge(self.state.history)
            breaks = self.take_jumps(start, "break ")
            self.join_states(start, [finished, *(jump.state for jump in breaks)])

    def _execute_iteration(self, node: Node, label: str) -> State:
        """Returns the state in which the loop's condition is false."""
        is_post_test = node.type == "do_statement"
        test = None if is_post_test else self._split_loop_condition(node)
        if test:
            self.enter_branch(test.if_true, test.if_true.path, test.formula)
        start = self.create_checkpoint()
        self._execute_child(node, "body")
        continues = self.take_jumps(start, "continue ", f"continue {label}")
        self.join_states(start, [self.state, *(jump.state for jump in continues)])
        self._execute_child(node, "update")
        return (test or self._split_loop_condition(node)).if_false

    def _split_loop_condition(self, node: Node) -> Split:
        if condition := node.child_by_field_name("condition"):
            return self.split_condition(condition)
        formula = ALWAYS if node.type == "for_statement" else create_unknown_test()
        return Split(formula, self.state.copy(), self.state.assume_formula(negate_formula(formula)))

    def _execute_switch(self, node: Node, is_expression: bool) -> Value:
        selector = self.evaluate_child(node, "condition")
        cases = get_code_children(node.child_by_field_name("body"))
        labels = [
            child
            for case in cases
            for child in get_code_children(case)
            if child.type == "switch_label"
        ]
        words = {
            self.index.file.get_text(child) for label in labels for child in label.children[:4]
        }
        if "null" not in words:
            self.emit_use(node, selector, UseKind.DEREFERENCE)
        start, entry = self.create_checkpoint(), self.state
        for guard in (
            child for label in labels for child in get_code_children(label) if child.type == "guard"
        ):
            self.invalidate_assigned(guard)
        with self._enter_block():
            self.state = entry.assume_formula(NEVER)
            for case in cases:
                previous, self.state = self.state, entry
                self.branch_unknown(selector)
                if previous.is_reachable:
                    path = self.state.path
                    self.join_states(self.create_checkpoint(), [previous, self.state])
                    self.state.path = path
                self._execute_case(case, is_expression)
        states = [self.state]
        if not is_expression and "default" not in words:
            self.state = entry
            self.branch_unknown(selector)
            states.append(self.state)
        exits = self.take_jumps(start, "break ", *["yield"] * is_expression)
        self.join_states(start, [*states, *(event.state for event in exits)])
        return merge_values([event.value for event in exits if event.value] or [create_value()])

    def _execute_case(self, case: Node, is_expression: bool) -> None:
        is_rule = case.type == "switch_rule"
        for child in get_code_children(case):
            if child.type == "switch_label":
                for part in get_code_children(child):
                    if part.type == "pattern":
                        self.declare_patterns(part)
                    elif part.type == "guard":
                        self.state = self.split_condition(get_code_children(part)[0]).if_true
            elif is_rule and is_expression and child.type == "expression_statement":
                self.record_jump("yield", self.evaluate(get_code_children(child)[0]))
            else:
                self.execute(child)
        if is_rule:
            self.record_jump("break ")

    def _execute_try(self, node: Node) -> None:
        start, event_count = self.create_checkpoint(), len(self.events)
        cleanup = next(
            (
                get_code_children(child)[0]
                for child in get_code_children(node)
                if child.type == "finally_clause"
            ),
            None,
        )
        if cleanup is None:
            self._execute_try_and_catch(node)
            return
        # Every exit from the block has the effects of `finally`.
        self.state.record_effect()
        entry = self.state.copy()
        with self.enter_context(is_in_loop_or_try=True):
            self._execute_try_and_catch(node)
        completed, guarded = self.state, range(event_count, len(self.events))
        for state in (completed, *(jump.state for jump in self.jumps[start.jump_count :])):
            self.state = state
            self.invalidate_assigned(cleanup)
        self.state, jump_count = entry, len(self.jumps)
        self.invalidate_assigned(node)
        self.execute(cleanup)
        has_jumped = len(self.jumps) > jump_count
        is_abrupt = has_jumped or any(map(_is_abrupt, self.events[guarded.stop :]))
        for position in guarded if is_abrupt or not self.state.is_reachable else ():
            if isinstance(event := self.events[position], Exit):
                self.events[position] = replace(event, is_certain=False)
        completed.is_reachable &= self.state.is_reachable
        completed.history = completed.history.merge(self.state.history)
        self.state = completed
        if has_jumped:
            self.branch_unknown()

    def _execute_try_and_catch(self, node: Node) -> None:
        start, entry = self.create_checkpoint(), self.state.copy()
        clauses = [child for child in get_code_children(node) if child.type == "catch_clause"]
        caught = [get_caught_exceptions(self.index.file, clause) for clause in clauses]
        handler_count = len(self.handlers)
        if clauses:  # Any operation in the block can transfer control to a clause.
            self.branch_unknown()
        all_caught = (*self.context.caught, *(name for names in caught for name in names))
        is_guarded = self.context.is_in_loop_or_try or bool(clauses)
        with (
            self._enter_block(),
            self.enter_context(caught=all_caught, is_in_loop_or_try=is_guarded),
        ):
            self._open_resources(node)
            self._execute_child(node, "body")
        if resources := node.child_by_field_name("resources"):
            self.invalidate_assigned(resources)
        states = [self.state]
        self.take_jumps(start, "catch")
        for clause, names in zip(clauses, caught, strict=True):
            self.state = entry.copy()
            for part in filter(None, (resources, node.child_by_field_name("body"))):
                self.invalidate_assigned(part)
            self.branch_unknown()
            nested = self.handlers[handler_count:][-_MAX_PRECEDING_HANDLERS:]
            preceding = [
                part
                for part in nested
                if part.statement == node or part.statement.start_byte < clauses[0].start_byte
            ]
            self._execute_catch(
                clause, Handler(names, tuple(preceding), node, self.state.path, self.state.history)
            )
            states.append(self.state)
        self.join_states(start, states)

    def _open_resources(self, node: Node) -> None:
        for resource in get_code_children(node.child_by_field_name("resources")):
            value = self.evaluate(get_code_children(resource)[-1])
            self.emit_use(resource, value, UseKind.ESCAPE)
            self.state.invalidate_heap()
            if name := self.index.get_text(resource, "name"):
                self.declare_local(name, value)

    def _execute_catch(self, clause: Node, handler: Handler) -> None:
        if self.context.origin is Origin.MEMBER:
            self.handlers.append(handler)
        names = handler.exceptions
        exception = create_value(name="catch", type=JavaType(names[0] if len(names) == 1 else ""))
        with self._enter_block(), self.enter_context(handler=handler):
            self.declare_local(self.index.get_text(get_code_children(clause)[0], "name"), exception)
            self._execute_child(clause, "body")

    def _execute_synchronized(self, node: Node) -> None:
        self.emit_use(node, self.evaluate(get_code_children(node)[0]), UseKind.DEREFERENCE)
        # Another thread can have changed the fields before the lock was acquired.
        known = self.state.known
        self.state.known = tuple(
            comparison for comparison in known if comparison.left.kind is ValueKind.PARAMETER
        )
        self._execute_child(node, "body")

    def _execute_assert(self, node: Node) -> None:
        """Assertions can be disabled, so nothing is known after one."""
        state = self.state.copy()
        formula, if_true, if_false = self.split_condition(get_code_children(node)[0])
        self.enter_branch(if_false, state.path, negate_formula(formula))
        self.emit_throw(node, "AssertionError", is_certain=False)
        self.state = state
        if if_true.history.effect_count > state.history.effect_count or (
            self.effects.scan_node(node).assignments
        ):
            self.invalidate_assigned(node)


def _is_abrupt(event: Event) -> bool:
    """Whether `event` leaves a `finally` clause, or does so if an argument is null."""
    if isinstance(event, Use):
        return event.kind is UseKind.DEREFERENCE and not event.is_null_excluded
    return isinstance(event, Exit) and event.is_certain


def get_caught_exceptions(file: JavaFile, clause: Node) -> tuple[str, ...]:
    """The simple names of the exceptions that a `catch` clause declares."""
    types = (
        child
        for child in get_code_children(get_code_children(clause)[0])
        if child.type == "catch_type"
    )
    return tuple(
        file.get_text(name).rpartition(".")[2]
        for type_node in types
        for name in get_code_children(type_node)
    )
