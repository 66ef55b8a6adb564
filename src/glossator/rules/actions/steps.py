"""Flattens nested statements into steps: each effect with the conditions and loops around it."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from glossator.java.parsing import JavaFile, get_code_children
from glossator.rules.actions.terms import (
    MAX_DEPTH,
    TRUE,
    Assignment,
    Call,
    LimitError,
    Term,
    Variable,
    contains_term,
    get_simple_type,
    iterate_subterms,
    negate_term,
    parse_term,
    split_term,
)

LOOP_TYPES = ("enhanced_for_statement", "for_statement", "while_statement", "do_statement")
_JUMP_TYPES = {f"{name}_statement": name for name in ("return", "throw", "break", "continue")}
_MAX_STATEMENT_COUNT = 80
_LOGGER = re.compile(r"(?i)(?:get|m|s|_)?log(?:ger)?")


class Jump(Term):
    """A `return`, `throw`, `break` or `continue`, with its value or label as the operand."""


class Caught(Term):
    """The condition of a `catch` block: one of the exceptions in `operands` was thrown."""


class Case(Term):
    """The condition of the case number `name` of a `switch` on `operands[0]`."""


@dataclass(frozen=True, eq=False)
class Loop:
    """The header of a loop statement."""

    node: Node
    #: The assignments before the first iteration; for an enhanced `for`, that of its variable.
    initializers: tuple[Term, ...]
    #: The conjuncts of the condition.
    conditions: tuple[Term, ...]
    updates: tuple[Term, ...]

    @property
    def initial_values(self) -> dict[Term, Term]:
        """The value of each variable that `initializers` set."""
        assignments = (term for term in self.initializers if term.name == "=")
        return {term.operands[0]: term.operands[1] for term in assignments}


class Step(NamedTuple):
    """One assignment, call or jump."""

    effect: Term
    #: The conjuncts of the enclosing conditions, and the negations of earlier `continue` guards.
    conditions: tuple[Term, ...]
    #: The enclosing loops, outermost first.
    loops: tuple[Loop, ...]

    @property
    def is_throw(self) -> bool:
        """Whether the effect is a `throw` statement."""
        return isinstance(self.effect, Jump) and self.effect.name == "throw"


class _Scope(NamedTuple):
    """The position of a statement in a fragment."""

    conditions: tuple[Term, ...] = ()
    loops: tuple[Loop, ...] = ()
    depth: int = 0
    #: Whether no other statement follows it in an iteration of the innermost loop.
    is_tail: bool = False


class Fragment:
    """The steps of one statement. Raises `LimitError` if there are too many.

    Logging calls are left out. So are the declarations, whose values are in `definitions`.
    """

    def __init__(self, file: JavaFile, statement: Node) -> None:
        self.file, self.node = file, statement
        self.steps: list[Step] = []
        self.loops: list[Loop] = []
        #: The simple type name of each variable that the statement declares.
        self.local_types: dict[Term, str] = {}
        #: The initial value of each such variable that has only one declaration.
        self.initial_values: dict[Term, Term] = {}
        self._terms: list[Term] = []
        self._statement_count = 0
        self._add_statement(statement, _Scope())
        #: The number of assignments to each variable, field or element, declarations aside.
        self.write_counts = Counter(
            term.operands[0] for term in iterate_subterms(*self._terms) if type(term) is Assignment
        )
        #: The values of the declared variables that are never assigned again.
        self.definitions = {
            variable: value
            for variable, value in self.initial_values.items()
            if variable not in self.write_counts
        }

    def resolve_term(self, term: Term) -> Term:
        """Returns the definition of `term` if it has one, and otherwise `term`."""
        return self.definitions.get(term, term)

    def find_inputs(self, *terms: Term) -> set[Term]:
        """Returns the subterms of `terms`, and of the definitions of their variables."""
        inputs: set[Term] = set()
        pending = list(terms)
        while pending:
            added = set(iterate_subterms(pending.pop())) - inputs
            inputs |= added
            pending += (self.initial_values[term] for term in added & self.initial_values.keys())
        return inputs

    def _parse(self, node: Node | None) -> Term:
        self._terms.append(term := parse_term(self.file, node))
        return term

    def _count_statement(self) -> None:
        self._statement_count += 1
        if self._statement_count > _MAX_STATEMENT_COUNT:
            raise LimitError

    def _add_statement(self, node: Node, scope: _Scope) -> None:
        self._count_statement()
        conditions, loops, depth, is_tail = scope
        if depth > MAX_DEPTH:
            raise LimitError
        node_type, get_child = node.type, node.child_by_field_name

        def add_children(children: list[Node], *added: Term, loop: Loop | None = None) -> None:
            inner_conditions, inner_loops = conditions + added, (*loops, loop) if loop else loops
            ends_iteration = bool(loop) or (is_tail and node_type in ("block", "if_statement"))
            for child in children:
                is_last = ends_iteration and child == children[-1]
                self._add_statement(
                    child, _Scope(inner_conditions, inner_loops, depth + 1, is_last)
                )
                if ends_iteration and not is_last and (guard := self._pop_continue_guard(child)):
                    inner_conditions += split_term("&&", negate_term(guard))

        def get_children(field_name: str) -> list[Node]:
            return node.children_by_field_name(field_name)

        if node_type == "expression_statement":
            if not _is_logging(effect := self._parse(node)):
                self.steps.append(Step(effect, conditions, loops))
        elif node_type == "local_variable_declaration":
            self._declare_variables(node)
        elif node_type in ("block", "finally_clause"):
            add_children(get_code_children(node))
        elif node_type == "if_statement":
            condition = self._parse(get_child("condition"))
            add_children(get_children("consequence"), *split_term("&&", condition))
            add_children(get_children("alternative"), *split_term("&&", negate_term(condition)))
        elif node_type in LOOP_TYPES:
            add_children(get_children("body"), loop=self._parse_loop(node))
        elif node_type in _JUMP_TYPES:
            jump = Jump(_JUMP_TYPES[node_type], tuple(map(self._parse, get_code_children(node))))
            self.steps.append(Step(jump, conditions, loops))
        elif node_type == "try_statement":
            add_children(get_code_children(node))
        elif node_type == "catch_clause":
            caught = get_code_children(get_code_children(node)[0])
            types = (
                child
                for part in caught
                if part.type == "catch_type"
                for child in get_code_children(part)
            )
            names = tuple(Variable(get_simple_type(self.file.get_text(child))) for child in types)
            self.steps.append(Step(Caught("", names), conditions, loops))
            add_children(get_children("body"), Caught("", names))
        elif node_type == "switch_expression":
            selector = self._parse(get_child("condition"))
            for number, group in enumerate(get_code_children(get_child("body"))):
                statements = [
                    child for child in get_code_children(group) if child.type != "switch_label"
                ]
                add_children(statements, Case(str(number), (selector,)))
        elif node_type != ";":
            self.steps.append(Step(self._parse(node), conditions, loops))

    def _pop_continue_guard(self, statement: Node) -> Term | None:
        """Returns the condition of an `if` whose branch ends in `continue`, and drops that step."""
        if statement.type != "if_statement" or statement.child_by_field_name("alternative"):
            return None
        branch = statement.child_by_field_name("consequence")
        last = (
            [branch, *get_code_children(branch)][-1]
            if branch and branch.type == "block"
            else branch
        )
        if last is None or last.type != "continue_statement" or get_code_children(last):
            return None
        self.steps.pop()
        return parse_term(self.file, statement.child_by_field_name("condition"))

    def _declare_variables(self, declaration: Node) -> list[Term]:
        """Records the variables of `declaration`, and returns their initializing assignments."""
        is_loop = declaration.type == "enhanced_for_statement"
        type_node = declaration.child_by_field_name("type") or declaration
        assignments: list[Term] = []
        for node in [declaration] if is_loop else declaration.children_by_field_name("declarator"):
            self._count_statement()
            variable = self._parse(node.child_by_field_name("name"))
            value = self._parse(node.child_by_field_name("value"))
            assignments.append(Assignment("=", (variable, value)))
            # A name that an initial value already uses is that of a field, which this one hides.
            is_hiding = any(
                contains_term(term, variable) for term in (value, *self.initial_values.values())
            )
            if is_hiding or variable in self.local_types:
                self.initial_values.pop(variable, None)
            elif not is_loop:
                self.initial_values[variable] = value
            self.local_types[variable] = get_simple_type(self.file.get_text(type_node))
        return assignments

    def _parse_loop(self, node: Node) -> Loop:
        is_enhanced = node.type == "enhanced_for_statement"
        initializers = self._declare_variables(node) if is_enhanced else []
        for child in node.children_by_field_name("init"):
            is_declaration = child.type == "local_variable_declaration"
            initializers += (
                self._declare_variables(child) if is_declaration else [self._parse(child)]
            )
        condition_node = node.child_by_field_name("condition")
        condition = self._parse(condition_node) if condition_node else TRUE
        updates = tuple(map(self._parse, node.children_by_field_name("update")))
        conditions = () if condition == TRUE else split_term("&&", condition)
        self.loops.append(loop := Loop(node, tuple(initializers), conditions, updates))
        return loop


def _is_logging(effect: Term) -> bool:
    match effect:
        case Call("printStackTrace"):
            return True
        case Call(_, (receiver, *_)):
            return _LOGGER.fullmatch(receiver.name) is not None
    return False
