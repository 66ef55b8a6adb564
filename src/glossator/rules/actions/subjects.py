"""Noun phrases for the elements of a loop that meet some conditions."""

import re
from collections.abc import Sequence
from contextlib import suppress

from glossator.rules.actions.clauses import Clause, describe_condition, join_clauses
from glossator.rules.actions.context import Context
from glossator.rules.actions.elements import Elements, get_source_name
from glossator.rules.actions.iteration import Iteration
from glossator.rules.actions.steps import Case, Caught
from glossator.rules.actions.terms import (
    NULL,
    THIS,
    Call,
    Member,
    Operation,
    Term,
    TypeTest,
    Variable,
    contains_term,
    get_null_checked,
    iterate_subterms,
    negate_term,
    split_term,
    unqualify_field,
)
from glossator.rules.actions.wording import (
    UnprintableError,
    format_code,
    is_command,
    is_predicate_call,
    pluralize_noun,
    singularize_noun,
    try_format_code,
)
from glossator.rules.body import format_list

_MAX_CLAUSE_LENGTH = 64
_MAX_CONDITION_LENGTH = 50
_MAX_SOURCE_LENGTH = 28
_MAX_PROPERTY_COUNT = 3
_NEGATION = re.compile(r"(?:is|does) not |cannot ")
_VIEW_NAMES = ("entrySet", "keySet", "values")


class Subject(Elements):
    """The elements that nested loops visit, given the `iterations` from the outermost inwards.

    Its methods raise `UnprintableError` where no phrase is both true and short.
    """

    def __init__(self, context: Context, iterations: Sequence[Iteration]) -> None:
        *outer, innermost = iterations
        super().__init__(context, innermost)
        self._outer = Subject(context, outer) if outer else None

    def format_one(self, conditions: Sequence[Term] = ()) -> str:
        """Returns a phrase such as `job in queue that is due`, for use after a determiner."""
        return self._format_phrase(conditions, is_plural=False)

    def format_all(self, conditions: Sequence[Term] = ()) -> str:
        """Returns a phrase such as `the jobs in queue that are due`."""
        return f"the {self._format_phrase(conditions, is_plural=True)}"

    def format_values(self, value: Term, conditions: Sequence[Term] = ()) -> str:
        """Returns a phrase for `value` over all elements, such as `the names of the jobs`."""
        if value == self.iteration.cursor and not self.is_index:
            return f"the indexes of {self.format_all(conditions)}"
        if (name := self.get_property(value)) is None:
            raise UnprintableError
        if not name:
            return self.format_all(conditions)
        return f"the {pluralize_noun(name)} of {self.format_all(conditions)}"

    def format_existence(self, conditions: Sequence[Term]) -> str:
        """Returns a statement that some element meets `conditions`, such as `any job is due`."""
        if clause := self._find_sole_clause(conditions):
            if not clause.topic and clause.predicate.startswith("equals "):
                return self._format_membership(clause)
            owner = f"the {clause.topic} of " if clause.topic else ""
            return f"{owner}any {self.format_one()} {clause.predicate}"
        if code := self._format_sole_code(conditions):
            return f"{code} for any {self._format_quantified()}"
        return f"there is any {self._format_specific(conditions)}"

    def format_absence(self, conditions: Sequence[Term]) -> str:
        """Returns a statement that no element meets `conditions`, such as `every job is due`."""
        if universal := self.format_universal(conditions):
            return universal
        if (clause := self._find_sole_clause(conditions)) and not clause.topic:
            return f"no {self.format_one()} {clause.predicate}"
        return f"there is no {self._format_specific(conditions)}"

    def is_pure_test(self, condition: Term) -> bool:
        """Returns whether each call that decides `condition` is named like a predicate."""
        tests = [condition]
        for term in self.fragment.find_inputs(condition):
            if isinstance(term, Operation) and term.name in ("!", "&&", "||"):
                tests += term.operands
        resolved = map(self.fragment.resolve_term, tests)
        return all(is_predicate_call(term) for term in resolved if isinstance(term, Call))

    def _format_specific(self, conditions: Sequence[Term]) -> str:
        """Returns `format_one(conditions)`, unless that says nothing about `conditions`."""
        if (phrase := self.format_one(conditions)).startswith("matching "):
            raise UnprintableError
        return phrase

    def format_universal(self, conditions: Sequence[Term]) -> str | None:
        """Returns `every job is due` for the negative condition `!job.isDue()`."""
        clause = self._find_sole_clause(conditions)
        is_negated = len(conditions) == 1 and conditions[0].name in ("!", "!=") and not clause
        if is_negated and (code := self._format_sole_code([negate_term(conditions[0])])):
            return f"{code} for every {self._format_quantified()}"
        if not (clause and len(conditions) == 1 and _NEGATION.match(clause.predicate)):
            return None
        topic, predicate = describe_condition(self, negate_term(conditions[0]))
        return f"{f'the {topic} of ' * bool(topic)}every {self.format_one()} {predicate}"

    def _format_quantified(self) -> str:
        """Returns the phrase for one element after `for any`; for an index, its variable."""
        phrase, cursor = self.format_one(), self.iteration.cursor
        if self.is_index and cursor and self.noun == "index":
            return format_code(cursor) + phrase.removeprefix("index").replace(
                "before index", "below"
            )
        return phrase

    def _format_membership(self, clause: Clause) -> str:
        source, iteration = self.iteration.source, self.iteration
        is_whole = source and not (self._outer or iteration.range_text or iteration.noun)
        if source and is_whole and (text := try_format_code(source)):
            return f"{text} contains {clause.predicate.removeprefix('equals ')}"
        return f"any {self.format_one()} {clause.predicate}"

    def _format_sole_code(self, conditions: Sequence[Term]) -> str | None:
        """Returns the source of a single condition as a clause, such as `test(x) is true`."""
        code = (
            try_format_code(conditions[0], _MAX_CONDITION_LENGTH) if len(conditions) == 1 else None
        )
        if not code or isinstance(conditions[0], Variable):
            return None
        # A temporary of the loop means nothing to a reader who has not read the body yet.
        temporaries = self.fragment.definitions.keys() - {*self.iteration.elements}
        if contains_term(conditions[0], *(temporaries - {self.iteration.cursor})):
            return None
        if conditions[0].name == "!":
            return f"{code[1:]} is false"
        return code if isinstance(conditions[0], Operation) else f"{code} is true"

    def _find_sole_clause(self, conditions: Sequence[Term]) -> Clause | None:
        self._check_conditions(conditions)
        if not all(map(self.is_pure_test, conditions)):
            raise UnprintableError
        with suppress(UnprintableError):
            if len(conjuncts := self._drop_null_guards(conditions)) == 1:
                return describe_condition(self, conjuncts[0])
        return None

    def _format_phrase(self, conditions: Sequence[Term], is_plural: bool) -> str:
        noun = pluralize_noun(self.noun) if is_plural else self.noun
        self._check_conditions(conditions)
        phrase = f"{noun}{self._format_source()}{self.iteration.range_text}"
        conditions = self._drop_null_guards(conditions)
        if len(conditions) == 1 and self.is_element(get_null_checked(conditions[0]) or Term()):
            return f"non-null {phrase}"
        if not conditions:
            return phrase
        if clauses := self._format_clauses(conditions, is_plural):
            if self._outer and " of all " in phrase:
                # A relative clause must follow the noun that it restricts.
                phrase = phrase.replace(" of all ", ", across all ") + ","
            return f"{phrase} {clauses}"
        is_negative = len(conditions) == 1 and conditions[0].name in ("!", "!=", "||")
        if self.is_index or self.noun == "element" or is_negative:
            raise UnprintableError
        return f"matching {phrase}"

    def _format_source(self) -> str:
        source = self.iteration.source
        if isinstance(source, Call) and source.name in _VIEW_NAMES and len(source.operands) == 1:
            source = source.operands[0]
        if outer := self._outer:
            if outer.is_index or outer.iteration.range_text or not source:
                raise UnprintableError
            # The ordinal of a match assumes that the outer loop runs in the same direction.
            is_opposed = outer.iteration.is_descending != self.iteration.is_descending
            if is_opposed or not outer.depends_on_element(source):
                raise UnprintableError
            if outer.is_element(source) and outer.iteration.source:
                return f" in {format_code(outer.iteration.source)}"
            return f" of all {pluralize_noun(outer.noun)}"
        if (
            not source
            or source == THIS
            or not (text := try_format_code(source, _MAX_SOURCE_LENGTH))
        ):
            return ""
        name = get_source_name(source)
        is_named = name == pluralize_noun(self.noun) and source.operands[:1] in ((), (THIS,))
        return "" if is_named else f" {'of' if self.noun in ('element', 'row') else 'in'} {text}"

    def _check_conditions(self, conditions: Sequence[Term]) -> None:
        """Rejects a condition that is not about the element, or that earlier iterations affect."""
        written = set(self.fragment.write_counts) - set(self.iteration.elements)
        written -= {self.iteration.cursor, *self.fragment.local_types}
        written = set(map(unqualify_field, written))
        for condition in conditions:
            inputs = map(unqualify_field, self.fragment.find_inputs(condition))
            is_stateful = not written.isdisjoint(inputs)
            is_opaque = isinstance(condition, Caught | Case)
            is_opaque |= any(map(is_command, iterate_subterms(condition)))
            if is_stateful or is_opaque or not self.depends_on_element(condition):
                raise UnprintableError

    def _drop_null_guards(self, conditions: Sequence[Term]) -> list[Term]:
        """Removes each `x != null` for which another of `conditions` dereferences `x`."""
        subterms = iterate_subterms(*self.fragment.find_inputs(*conditions))
        receivers = {term.operands[0] for term in subterms if isinstance(term, Call | Member)}
        return [term for term in conditions if get_null_checked(term) not in receivers]

    def _format_clauses(self, conditions: Sequence[Term], is_plural: bool) -> str | None:
        disjuncts = split_term("||", conditions[0])
        is_disjunction = len(conditions) == 1 and len(disjuncts) > 1
        terms, conjunction = (disjuncts, "or") if is_disjunction else (conditions, "and")
        with suppress(UnprintableError):
            text = join_clauses(
                [describe_condition(self, term) for term in terms], conjunction, is_plural
            )
            if len(text) <= _MAX_CLAUSE_LENGTH:
                return text
        if code := self._format_sole_code(conditions):
            return f"for which {code}"
        if not (names := self._find_tested_properties(conditions)):
            return None
        if any(term.name in ("!", "!=") for term in terms):
            return None
        if not all(map(self._is_property_equality, terms)):
            raise UnprintableError
        article = "" if singularize_noun(names[0]) else "a "
        return f"with {article}matching {format_list(names, conjunction)}"

    def _is_property_equality(self, condition: Term) -> bool:
        """Returns whether `condition` equates a property, or the type, with a fixed value."""
        match self.fragment.resolve_term(condition):
            case TypeTest(_, (value,)):
                return self.is_element(value)
            case Operation("==", sides) | Call("equals" | "equalsIgnoreCase", sides):
                varying = [side for side in sides if self.depends_on_element(side)]
                return len(varying) == 1 and NULL not in sides and bool(self.get_property(*varying))
        return False

    def _find_tested_properties(self, conditions: Sequence[Term]) -> list[str]:
        """Returns the properties that `conditions` read, unless they use the element otherwise."""
        names: dict[str, None] = {}
        pending = list(reversed(conditions))
        visited: set[Term] = set()
        while pending and not self.is_index:
            if (term := pending.pop()) in visited:
                continue
            visited.add(term)
            if isinstance(term, TypeTest) and self.is_element(term.operands[0]):
                names["type"] = None
            elif name := self.get_property(term):
                names[name] = None
            elif name == "" or (term in self.fragment.write_counts):
                return []
            else:
                pending += reversed(self.fragment.resolve_term(term).operands)
        return list(names) if len(names) <= _MAX_PROPERTY_COUNT else []
