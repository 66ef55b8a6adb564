"""Collects the facts of a declaration, and the summary that a rule derives for it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_outlines import MemberOutline
from glossator.analysis.type_resolver import TypeResolver
from glossator.java import declarations
from glossator.java.javadoc import unqualify_tag
from glossator.java.sites import Kind, Site, Tag, Visibility
from glossator.rules import (
    catches,
    delegation,
    field_values,
    guards,
    outcomes,
    properties,
    return_values,
    short_methods,
    test_summaries,
)
from glossator.rules.body import Body
from glossator.rules.callee_facts import find_callee_facts
from glossator.rules.constructors import describe_constructor
from glossator.rules.fact_selection import is_evident, select_best_facts
from glossator.rules.instances import describe_instances
from glossator.rules.nullness import find_annotated_notes
from glossator.rules.parameters import find_parameter_notes
from glossator.rules.side_effects import describe_effects
from glossator.rules.templates import Fact, FactKind, Template, parse_fact
from glossator.rules.units import describe_result_unit

#: The rules for remarks that are more important than the effects, in order.
_REMARK_RULES = {
    Kind.CONSTRUCTOR: (delegation.describe_overload_defaults, delegation.describe_equivalent_call),
    Kind.METHOD: (
        delegation.describe_overload_defaults,
        field_values.describe_default,
        guards.describe_early_return,
        return_values.describe_result_sharing,
        properties.describe_lazy_initialization,
        properties.describe_setter_effects,
        guards.describe_noop_guard,
        catches.describe_recovery,
        test_summaries.describe_expected_exceptions,
        test_summaries.describe_assertions,
        delegation.describe_equivalent_call,
    ),
}
#: The rules that can summarize a method, if the model has no summary with enough confidence.
_SUMMARY_RULES = (
    properties.describe_accessor,
    test_summaries.describe_tested_method,
    test_summaries.describe_sole_expectation,
    test_summaries.describe_lifecycle_hook,
    test_summaries.describe_assertions,
    short_methods.describe_entry_point,
    delegation.describe_delegation,
    short_methods.describe_short_body,
)
#: The facts and the summary of a site are requested one after the other.
_get_body = lru_cache(maxsize=1)(Body)
_NULLNESS_TEMPLATES = (
    *(Template.NULLABLE_ARGUMENT, Template.NON_NULL_ARGUMENT),
    *(Template.NULLABLE_RESULT, Template.NON_NULL_RESULT),
)
#: How many calls deep the facts of callees are followed.
_MAX_CALL_DEPTH = 2
_MAX_CACHED_MEMBER_COUNT = 8_192


@dataclass(slots=True)
class _MemberFacts:
    """The facts of one member that have been derived so far."""

    #: Those that do not come from the facts of a callee.
    own: list[Fact] | None = None
    by_depth: dict[int, list[Fact]] = field(default_factory=dict)


class _FactCache:
    """The facts of the members in `index` that were used last. It keeps no syntax tree."""

    def __init__(self, index: ProjectIndex) -> None:
        #: The visibility is that of the comment, which limits the members that a text can name.
        self.get_entry: Callable[[MemberOutline, Visibility], _MemberFacts] = lru_cache(
            _MAX_CACHED_MEMBER_COUNT
        )(lambda *_: _MemberFacts())


def list_facts(site: Site, resolver: TypeResolver | None = None) -> list[Fact]:
    """Returns all that the code of a class, a method or a constructor proves, best first.

    Without `resolver`, only the declarations in the file of `site` are known.
    """
    if site.kind is Kind.TYPE:
        return list(_parse_facts([(None, describe_instances(site))]))
    if site.kind not in _REMARK_RULES:
        return []
    body = _get_body(site, resolver)
    facts = _list_member_facts(body, _MAX_CALL_DEPTH)
    if site.member.child_by_field_name("body"):
        throws = ((Tag("throws", name), text) for name, text in _find_throws_texts(body).items())
        facts += _parse_facts(throws)
    return facts


def select_facts(site: Site, resolver: TypeResolver | None = None) -> list[Fact]:
    """Returns those of `list_facts` that a comment states."""
    declared_tags = set(map(unqualify_tag, declarations.get_expected_tags(site)))
    return select_best_facts(list_facts(site, resolver), declared_tags)


def infer_rule_summary(site: Site, resolver: TypeResolver | None = None) -> str | None:
    """Returns a summary of a class, a method or a snippet, if a rule derives one from its code."""
    if site.kind is Kind.SNIPPET:
        # `check` imports this module too, and summarizes no snippet.
        from glossator.rules.actions.detection import describe_action
        from glossator.rules.idioms.detection import describe_idiom

        return describe_idiom(site) or describe_action(site)
    if site.kind is Kind.TYPE:
        return test_summaries.describe_tested_class(site)
    if site.kind is Kind.CONSTRUCTOR:
        return describe_constructor(_get_body(site, resolver))
    if site.kind is not Kind.METHOD or not site.member.child_by_field_name("body"):
        return None
    body = _get_body(site, resolver)
    return next(filter(None, (rule(body) for rule in _SUMMARY_RULES)), None)


def _list_member_facts(body: Body, depth: int) -> list[Fact]:
    """Returns the facts other than those on exceptions, with the informative ones first."""
    member, cache = (
        body.resolver.get_signature(body.site),
        body.resolver.index.get_service(_FactCache),
    )
    entry = cache.get_entry(member, body.site.visibility) if member else _MemberFacts()
    if depth not in entry.by_depth:
        entry.by_depth[depth] = _derive_member_facts(body, depth, entry)
    return list(entry.by_depth[depth])


def _derive_member_facts(body: Body, depth: int, entry: _MemberFacts) -> list[Fact]:
    facts = [fact._replace(is_evident=True) for fact in _parse_facts(find_annotated_notes(body))]
    if body.site.member.child_by_field_name("body") and not guards.find_unconditional_exception(
        body
    ):
        if body.site.kind is Kind.METHOD and (text := return_values.describe_trivial_body(body)):
            return list(_parse_facts([(None, text)]))
        if entry.own is None:
            entry.own = list(_parse_facts(_iterate_texts(body)))
        proven = list(entry.own)
        if depth:
            proven += find_callee_facts(body, lambda callee: _list_member_facts(callee, depth - 1))
        # An annotation is the author's own statement about null.
        annotated = {fact.tag for fact in facts}
        facts += (
            fact._replace(is_evident=is_evident(body, fact))
            for fact in proven
            if not (fact.tag in annotated and fact.template in _NULLNESS_TEMPLATES)
            and _is_applicable(body, fact)
        )
    return sorted(facts, key=lambda fact: not fact.is_informative)


def _is_applicable(body: Body, fact: Fact) -> bool:
    """False for an effect of a test, and for a callee's note on null about a primitive."""
    if fact.kind is FactKind.EFFECT:
        return not test_summaries.is_run_by_framework(body)
    return fact.template not in _NULLNESS_TEMPLATES or not any(
        parameter.type.is_primitive and fact.tag == Tag("param", parameter.name)
        for parameter in body.method.parameters
    )


def _iterate_texts(body: Body) -> Iterator[tuple[Tag | None, str | None]]:
    result = Tag("return")
    if body.site.kind is Kind.METHOD and body.scan.return_count:
        yield result, return_values.describe_returned_this(body)
        yield result, outcomes.describe_boolean(body)
        yield result, describe_result_unit(body)
        yield result, outcomes.describe_special_result(body)
        yield from ((result, text) for text in return_values.describe_result(body))
    yield from ((None, rule(body)) for rule in _REMARK_RULES[body.site.kind])
    yield from ((None, text) for text in describe_effects(body))
    yield None, delegation.describe_forwarding(body)
    yield from ((Tag("param", name), note) for name, note in find_parameter_notes(body))


def _parse_facts(texts: Iterable[tuple[Tag | None, str | None]]) -> Iterator[Fact]:
    return filter(None, (parse_fact(text, tag) for tag, text in texts if text))


def _find_throws_texts(body: Body) -> dict[str, str]:
    if exception := guards.find_unconditional_exception(body):
        return {exception: Template.ALWAYS_THROWN.form}
    causes = guards.find_throw_conditions(body)
    wrapped = catches.find_wrapped_exceptions(body)
    causes |= {name: text for name, text in wrapped.items() if name not in causes}
    for name in test_summaries.find_annotated_exceptions(body):
        if Tag("throws", name) in map(unqualify_tag, declarations.get_expected_tags(body.site)):
            causes[name] = Template.EXPECTED_EXCEPTION.form
    return causes
