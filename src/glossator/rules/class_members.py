"""How the methods of one class relate to its fields."""

import re
from collections import Counter, defaultdict
from functools import cached_property, lru_cache

from glossator.analysis.effects import get_effects
from glossator.analysis.file_index import ClassScope, Field, Method
from glossator.analysis.flow import analyze_member
from glossator.analysis.library import CHECKS, MUTATORS
from glossator.analysis.values import ValueKind
from glossator.java.declarations import get_declared_visibility
from glossator.java.parsing import get_code_children
from glossator.java.sites import Visibility

_RETURNED_NAME = re.compile(rb"return\s+(?:this\s*\.\s*)?(\w+)\s*;")
_HOOK_NAME = re.compile("init|install|updateUI")
_THIS_MEMBER = re.compile(rb"\bthis\.(\w+)")


class ClassMembers:
    """The getters and the users of the fields of `scope`, each computed once."""

    def __init__(self, scope: ClassScope) -> None:
        self.scope = scope
        self._read_fields: dict[Method, set[Field]] = {}
        #: Its methods and constructors.
        self.methods = [method for overloads in scope.methods.values() for method in overloads]

    @cached_property
    def getters(self) -> dict[Field, Method]:
        """For each field, the first public or protected method that does nothing but return it."""
        getters: dict[Field, Method] = {}
        for method in self.methods:
            statements = get_code_children(method.node.child_by_field_name("body"))
            if len(statements) != 1 or method.parameters or not is_published(method):
                continue
            match = _RETURNED_NAME.fullmatch(self.scope.index.file.data, *statements[0].byte_range)
            if match and (field := self.scope.fields.get(match[1].decode())):
                getters.setdefault(field, method)
        return getters

    def find_users(self, field: Field) -> list[Method]:
        """Returns the methods and constructors that have a variable named like `field`."""
        return self._users.get(field.name, [])

    def find_writers(self, field: Field) -> list[Method]:
        """Returns the methods and constructors that assign a variable named like `field`."""
        return self._writers.get(field.name, [])

    def is_mutated(self, field: Field) -> bool:
        """Whether a published method adds to or removes from the container `field`."""
        return field.name in self._mutated_names

    def can_run_at_creation(self, method: Method) -> bool:
        """Whether code of the file other than this class's instance methods can lead to `method`.

        Such code is a constructor, an initializer, a factory or another class. A hook that
        a superclass can call counts too.
        """
        return method.name in self._names_called_at_creation

    def uses_field(self, method: Method, field: Field) -> bool:
        """Whether the own code of `method` evaluates `field`, other than in a condition."""
        if method not in self._read_fields:
            flow = analyze_member(self.scope.index.file, method.node)
            self._read_fields[method] = {
                value.field
                for value, _ in flow.evaluations.values()
                if value.kind is ValueKind.FIELD and value.field
            }
        return field in self._read_fields[method] and _has_use_outside_conditions(method, field)

    @cached_property
    def _users(self) -> dict[str, list[Method]]:
        index, users = self.scope.index, defaultdict(list)
        for method in self.methods:
            qualified = _THIS_MEMBER.findall(index.file.data, *method.node.byte_range)
            names = get_effects(index).scan_node(method.node).variables
            names = names - {parameter.name for parameter in method.parameters}
            for name in names.union(map(bytes.decode, qualified)):
                users[name].append(method)
        return users

    @cached_property
    def _writers(self) -> dict[str, list[Method]]:
        effects, writers = get_effects(self.scope.index), defaultdict(list)
        for method in self.methods:
            for name in {item.name for item in effects.scan_node(method.node).assignments}:
                writers[name].append(method)
        return writers

    @cached_property
    def _mutated_names(self) -> set[str]:
        effects = get_effects(self.scope.index)
        return {
            call.receiver.removeprefix("this.")
            for method in self.methods
            if not method.is_constructor and is_published(method)
            for call in effects.scan_node(method.node).calls
            if call.name in MUTATORS
        }

    @cached_property
    def _names_called_at_creation(self) -> set[str]:
        effects = get_effects(self.scope.index)
        callees = defaultdict[str, list[str]](list)
        for method in self.methods:
            if not (method.is_constructor or "static" in method.modifiers):
                callees[method.name] += (call.name for call in effects.scan_node(method.node).calls)
        own_counts = Counter(name for names in callees.values() for name in names)
        pending = [
            name for name in self.scope.methods if effects.call_counts[name] > own_counts[name]
        ]
        # The constructor of a superclass can call a hook.
        pending += (
            method.name
            for method in self.methods
            if self.scope.superclass_name
            and ("protected" in method.modifiers or _HOOK_NAME.match(method.name))
        )
        names = set(pending)
        for name in pending:
            pending += (added := set(callees[name]) - names)
            names |= added
        return names


get_class_members = lru_cache(maxsize=4)(ClassMembers)


def _has_use_outside_conditions(method: Method, field: Field) -> bool:
    """Whether `method` does more with `field` than to test it or to assign it."""
    index, pending = method.scope.index, [method.node]
    while pending:
        node = pending.pop()
        if node.type == "identifier" and index.file.get_text(node) == field.name:
            return True
        if node.type == "assert_statement" or (
            node.type == "method_invocation" and index.get_text(node, "name") in CHECKS
        ):
            continue
        roles = ["condition", "name", *["left"] * (node.type == "assignment_expression")]
        excluded = list(map(node.child_by_field_name, roles))
        pending += (child for child in node.named_children if child not in excluded)
    return False


def is_published(method: Method) -> bool:
    """Whether `method` is public or protected, so that javadoc shows it by default."""
    visibility = get_declared_visibility(method.node, method.scope.node.type)
    return visibility.rank <= Visibility.PROTECTED.rank
