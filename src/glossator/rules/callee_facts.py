"""The facts that a method shares with the one that its last statement calls."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from tree_sitter import Node

from glossator.analysis.events import Call
from glossator.analysis.values import THIS, ValueKind
from glossator.java.sites import Tag
from glossator.rules.body import Body, is_as_written
from glossator.rules.delegation import find_final_call
from glossator.rules.links import is_visible
from glossator.rules.parameter_uses import count_occurrences
from glossator.rules.templates import Fact, FactKind, Template

#: Each of these holds for some call, which fixed arguments can rule out.
_POSSIBILITIES = frozenset(
    {
        *(Template.NULLABLE_RESULT, Template.ABSENT_RESULT, Template.MUTATED_ARGUMENT),
        *(Template.EXIT, Template.BLOCKING, Template.INPUT_OUTPUT, Template.POSSIBLE_NOTIFICATION),
    }
)
#: These name no member of the callee's object.
_INDEPENDENT = _POSSIBILITIES - {Template.POSSIBLE_NOTIFICATION} | {
    *(Template.COPIED_RESULT, Template.UNMODIFIABLE_RESULT, Template.UNMODIFIABLE_VIEW),
    *(Template.SHARED_RESULT, Template.VIEW, Template.FRESH_CONTAINER, Template.NON_NULL_RESULT),
    *(Template.RESULT_UNIT, Template.SPECIAL_RESULT, Template.TRUE_CONDITION),
    *(Template.NULLABLE_ARGUMENT, Template.NON_NULL_ARGUMENT, Template.CLAMPED_ARGUMENT),
    *(Template.SUBSTITUTED_ARGUMENT, Template.CLOSED_ARGUMENT, Template.OPEN_ARGUMENT),
    *(Template.APPENDED_ARGUMENT, Template.OVERWRITTEN_FILE, Template.SHARED_ARGUMENT),
    *(Template.COPIED_ARGUMENT, Template.ARGUMENT_UNIT, Template.ARGUMENT_SYNTAX),
    *(Template.CASELESS_ARGUMENT, Template.BOUND, Template.MODIFIED_ARGUMENT),
    *(Template.PRINTING, Template.NEW_THREAD),
}
_OF_SAME_OBJECT = frozenset(
    {
        *(Template.NOTIFICATION, Template.POSSIBLE_NOTIFICATION, Template.CLOSING),
        *(Template.REPLACED_CONTENTS, Template.INDEX, Template.KEY, Template.ADDED_ARGUMENT),
        *(Template.STORED_FOR_GETTER, Template.STORED_FOR_READERS, Template.SWITCH),
        Template.REPLACED_ENTRY,
    }
)
#: The placeholders of these stand for no variable.
_VERBATIM = frozenset(
    {
        *(Template.ARGUMENT_SYNTAX, Template.ARGUMENT_UNIT, Template.RESULT_UNIT, Template.BOUND),
        *(Template.MODIFIED_ARGUMENT, Template.FRESH_CONTAINER, Template.BLOCKING),
        *(Template.INPUT_OUTPUT, Template.PRINTING),
    }
)
_MARKED_CODE = re.compile(r"`[^`]+`")
_VARIABLE = re.compile(r"(?<![\w.#])[a-z_]\w*(?![\w(#])")
#: A member of the callee's class, in code or in words.
_OWN_MEMBER = re.compile(
    r"`(?:#|[A-Z][A-Z\d_]*`|\w+\()|\bthis\b|\bthe (?!size of|length of|same as|key)"
)


def find_callee_facts(body: Body, list_facts: Callable[[Body], Iterable[Fact]]) -> Iterator[Fact]:
    """Yields those of `list_facts(callee)` that hold for `body`, in the terms of `body`."""
    if not (body.scan.calls and len(body.returns) == 1):
        return
    calls = [find_final_call(body)]
    if body.method.is_constructor and len(body.statements) > 1:
        calls += (call for call in body.calls if call.name in ("super", "this") and not call.path)
    for call in filter(None, calls):
        if callee := find_callee(body, call.node):
            yield from _translate_facts(body, call, callee, list_facts(callee))


def find_callee(body: Body, call: Node) -> Body | None:
    """Returns the one body that `call` can run. Its texts are for the readers of `body`."""
    target = body.resolver.resolve_call(call)
    if not (target and target.has_code) or target.is_variadic:
        return None
    declaration = body.resolver.find_declaration(target)
    if not (declaration and is_as_written(declaration.site)) or body.resolver.is_overridden(target):
        return None
    return Body(replace(declaration.site, visibility=body.site.visibility), declaration.resolver)


def _translate_facts(body: Body, call: Call, callee: Body, facts: Iterable[Fact]) -> Iterator[Fact]:
    is_same_object = (
        call.receiver in (None, THIS) and call.name != "new" and callee.scope is body.scope
    )
    names = {
        parameter.name: argument.name
        for parameter, argument in zip(callee.method.parameters, call.arguments, strict=False)
        if argument.kind is ValueKind.PARAMETER
    }
    is_general = all(argument.kind is ValueKind.PARAMETER for argument in call.arguments)
    templates = _INDEPENDENT | _OF_SAME_OBJECT if is_same_object else _INDEPENDENT
    for fact in facts:
        is_inherited = call.name == "super" and _names_inherited_getter(body, fact)
        if not (fact.template in templates or is_inherited):
            continue
        if fact.template in _POSSIBILITIES and not is_general:
            continue
        tag = fact.tag
        if fact.kind is FactKind.PARAMETER and tag:
            tag = Tag("param", names.get(tag.subject, ""))
            if count_occurrences(body, tag.subject) != 1:
                continue
        elif fact.kind is FactKind.RESULT and not _returns_result(body, call, callee, fact):
            continue
        if text := _translate_text(fact, callee, names, is_same_object or is_inherited):
            yield Fact(fact.template, tag, text)


def _names_inherited_getter(body: Body, fact: Fact) -> bool:
    """Whether `fact` links to a getter that the class of `body` inherits unchanged."""
    if fact.template is not Template.STORED_FOR_GETTER:
        return False
    name = fact.text.rpartition("#")[2].removesuffix("()`")
    members = body.resolver.types.list_methods(body.resolver.get_scope(body.site), name)
    return len(members) == 1 and name not in body.scope.methods and is_visible(body, members[0])


def _returns_result(body: Body, call: Call, callee: Body, fact: Fact) -> bool:
    """Whether `body` returns the result of `call`, with nothing before that could decide it."""
    if (
        call.is_statement
        or call.name == "new"
        or body.return_type.is_primitive != callee.return_type.is_primitive
    ):
        return False
    is_conditional = fact.template in _POSSIBILITIES or " if " in fact.text
    return len(body.statements) == 1 or not is_conditional


def _translate_text(
    fact: Fact, callee: Body, names: Mapping[str, str], is_same_object: bool
) -> str | None:
    """Renames the parameters in the text of `fact`; None if it names what the caller lacks."""
    if fact.template in _VERBATIM or "{" not in fact.template.form:
        return fact.text
    parameters = {parameter.name for parameter in callee.method.parameters}
    variables = set(_VARIABLE.findall(" ".join(_MARKED_CODE.findall(fact.text))))
    if (variables & parameters if is_same_object else variables) - names.keys():
        return None
    if not is_same_object and _OWN_MEMBER.search(fact.text):
        return None
    return _MARKED_CODE.sub(
        lambda code: _VARIABLE.sub(lambda name: names.get(name[0], name[0]), code[0]), fact.text
    )
