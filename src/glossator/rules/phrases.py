"""Words for symbolic values and formulas, in terms that a caller can see."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from glossator.analysis.events import Call
from glossator.analysis.flow import evaluate_initializer
from glossator.analysis.library import PURE_CLASSES, QUERY
from glossator.analysis.values import (
    NULL,
    THIS,
    TRUE,
    ZERO,
    Comparison,
    Formula,
    Value,
    ValueKind,
    split_formula,
)
from glossator.rules.body import PLAIN_NAME, Body, format_list, format_literal
from glossator.rules.links import format_link, is_visible
from glossator.rules.member_names import (
    can_name_field,
    can_name_method,
    find_getter_name,
    format_field,
    format_words,
    is_api,
)
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import VERBS, conjugate_third_person

CLASS_NAME = re.compile(r"(?=.*[a-z])[A-Z]\w*", re.ASCII)
#: Methods that are assumed to have no effect that a caller could notice.
_GETTER = re.compile(
    r"get(?!And|Next|OrCreate)\w*|(?:last)?[iI]ndexOf|matches|name|ordinal|trim|to(?:Upp|Low)erCase"
)
_ADVANCING_NAME = re.compile("next|poll|pop|advance|await|consume|tick|step")
_MAINTENANCE_VERBS = (
    *("calculate", "clear", "close", "compute", "initialize", "invalidate", "load", "rebuild"),
    *("recalculate", "recompute", "refresh", "reset", "save", "start", "stop", "update"),
)
_DECIMAL = re.compile(rb"(-?(?:\d\.\d\d?|\d\d\.\d))[fFdD]?")
_RELATIONS = {"<": "less than", "<=": "at most", ">": "greater than", ">=": "at least"}
_SIGNS = {"<": "negative", "<=": "zero or negative", ">": "positive", ">=": "zero or positive"}
#: The affirmative and the negative verb, by method name and argument count.
PREDICATE_VERBS = {
    ("isEmpty", 0): ("is empty", "is not empty"),
    ("isBlank", 0): ("is blank", "is not blank"),
    ("equals", 1): ("equals", "does not equal"),
    ("equalsIgnoreCase", 1): ("equals, ignoring case,", "does not equal, ignoring case,"),
    ("contains", 1): ("contains", "does not contain"),
    ("containsKey", 1): ("contains the key", "does not contain the key"),
    ("containsValue", 1): ("contains the value", "does not contain the value"),
    ("startsWith", 1): ("starts with", "does not start with"),
    ("endsWith", 1): ("ends with", "does not end with"),
}
_ADJECTIVE = re.compile(r"is((?:[A-Z][a-z]+(?:ed|ing|[ai]ble|ive))|Open|Valid|Present|Done|Ready)")
_EMPTY_VALUES = {
    re.compile(r'""'): "an empty string",
    re.compile(r"new [\w.]+\[0\]|new [\w.]+\[\] ?\{\}"): "an empty array",
    re.compile(
        r"Optional\w*\.empty\(\)|Collections\.(?:<[\w, ]+>)?(?:empty\w+\(\)|EMPTY_\w+)"
        r"|(?:Immutable)?(?:List|Set|Map)\.of\(\)"
    ): "empty",
}
_NON_NOUN = re.compile(r"\b(?:if|to|up|on|in|at|by|for|from|with|and|all|impl|internal|changed?)\b")
_PLURAL_WORDS = re.compile(r"the [\w ]*(?:[^sui]s|children)")
#: The states for which a library's static test of a string is true.
_STRING_TESTS = {
    "Strings.isNullOrEmpty": ("null", "empty"),
    "StringUtils.isEmpty": ("null", "empty"),
    "TextUtils.isEmpty": ("null", "empty"),
    "StringUtils.isBlank": ("null", "blank"),
}
_ARITHMETIC = {"+": "plus", "-": "minus", "*": "times"}
_MAX_DEPTH, _MAX_CODE_LENGTH = 3, 60
_MAX_CLAUSE_COUNT, _MAX_COMPARISON_COUNT, _MAX_CONDITION_LENGTH = 3, 6, 130


class Clause(NamedTuple):
    """A statement such as `n` / is / negative."""

    subject: str
    verb: str
    complement: str = ""


@dataclass(frozen=True)
class Phraser:
    """Formats the values of `body`. Each method returns None for what it cannot express."""

    body: Body
    #: Names for values that have none, such as the element of a loop.
    names: Mapping[Value, str] = field(default_factory=dict)

    def format_value(self, value: Value) -> str | None:
        """Returns a noun phrase for `value`."""
        if value == THIS:
            return "this object"
        if literal := format_literal(self.resolve_constant(value)):
            return literal
        if value.kind is ValueKind.FIELD and value.field:
            return format_field(self.body, value.field)
        if value.kind is ValueKind.SIZE and value.receiver:
            noun = "length" if value.operands[0].name == "length" else "size"
            receiver = self.format_container(value.receiver)
            if receiver and value.receiver.type.is_container and _PLURAL_WORDS.fullmatch(receiver):
                return f"the number of {receiver.removeprefix('the ')}"
            return receiver and f"the {noun} of {receiver}"
        if code := self.format_code(value):
            if ")." in code:
                return None  # A chain of calls is code read aloud.
            getters = self.body.scope.methods.get(code[:-2], [])
            is_link = code.endswith("()") and any(not getter.parameters for getter in getters)
            return f"`{'#' * is_link}{code}`"
        if (
            value.kind is ValueKind.OPERATION
            and value.name in _ARITHMETIC
            and value.type.name != "String"
        ):
            is_flat = all(operand.kind is not ValueKind.OPERATION for operand in value.operands)
            operands = list(map(self.format_value, value.operands)) if is_flat else []
            if len(operands) == 2 and all(operands):
                return f"{operands[0]} {_ARITHMETIC[value.name]} {operands[1]}"
        return None

    def format_container(self, value: Value) -> str | None:
        """Returns a phrase for `value` as the object of a verb, where a plural is allowed."""
        if value.kind in (ValueKind.FIELD, ValueKind.CONSTANT) and value.field:
            return format_field(self.body, value.field, is_subject=False)
        return self.format_value(value)

    def format_code(self, value: Value, depth: int = _MAX_DEPTH) -> str | None:
        """Returns a short expression for `value` without operators, and without backticks."""
        code = self._build_code(self.resolve_constant(value), depth) if depth else None
        is_plain = code and len(code) <= _MAX_CODE_LENGTH and code.isascii() and "$" not in code
        return code if is_plain else None

    def resolve_constant(self, value: Value) -> Value:
        """Replaces a constant that readers cannot look up by its value, if that is plain."""
        constant = value.field if value.kind is ValueKind.CONSTANT else None
        if constant is None or can_name_field(self.body, constant):
            return value
        initial = evaluate_initializer(self.body.site.file, constant)
        is_nameable = initial.kind is ValueKind.CONSTANT and initial.field is None
        return initial if is_nameable or format_literal(initial) else value

    def format_condition(self, formula: Formula) -> str | None:
        """Returns a disjunction of conjunctions of comparisons as clauses."""
        groups: list[list[Clause]] = []
        for disjunct in split_formula(False, formula):
            clauses = self._build_clauses(split_formula(True, disjunct))
            if not clauses:
                return None
            groups.append(clauses)
        if not 0 < sum(map(len, groups)) <= _MAX_COMPARISON_COUNT:
            return None
        if all(len(group) == 1 for group in groups):
            parts = _merge_clauses([clause for [clause] in groups], "or")
            text = (", or " if " or " in "".join(parts) else " or ").join(parts)
        else:
            merged = [_merge_clauses(group, "and") for group in groups]
            parts = [part for group in merged for part in group]
            text = ", or if ".join(format_list(group, "and") for group in merged)
        is_short = len(parts) <= _MAX_CLAUSE_COUNT and len(text) <= _MAX_CONDITION_LENGTH
        return text if is_short else None

    def _build_code(self, value: Value, depth: int) -> str | None:
        match value.kind:
            case _ if value in self.names:
                return self.names[value]
            case ValueKind.PARAMETER:
                return value.name
            case ValueKind.THIS:
                return "this"
            case ValueKind.CONSTANT:
                is_hidden = value.field and not can_name_field(self.body, value.field)
                return None if is_hidden else value.name
            case ValueKind.FIELD if value.field and can_name_field(self.body, value.field):
                return (format_field(self.body, value.field) or "").strip("`")
            case ValueKind.FIELD if value.field:
                getter = find_getter_name(self.body, value.field)
                return getter and f"{getter}()"
            case ValueKind.PREDICATE if value.receiver:
                return self._build_call(value.name, [value.receiver], depth)
            case ValueKind.CALL if not _is_super_call(self.body, value.node):
                return self._build_call(value.name, value.operands, depth)
            case ValueKind.SIZE if value.receiver:
                receiver, member = self.format_code(value.receiver, depth - 1), value.operands[0]
                suffix = member.name + "()" * (value.receiver.type.name != "[]")
                return receiver and f"{receiver}.{suffix}" if member.name != "isEmpty" else None
            case ValueKind.UNKNOWN if CLASS_NAME.fullmatch(value.name):
                return value.name
        return format_literal(value)

    def _build_call(self, name: str, operands: Sequence[Value], depth: int) -> str | None:
        receiver, *arguments = operands
        codes = [self.format_code(operand, depth - 1) for operand in arguments]
        owner = "" if receiver == THIS else self.format_code(receiver, depth - 1)
        is_own = receiver == THIS or self.body.index.find_class(receiver.type.name or receiver.name)
        if owner is None or not all(codes) or (is_own and not can_name_method(self.body, name)):
            return None
        return f"{owner}{'.' * bool(owner)}{name}({', '.join(map(str, codes))})"

    def _build_clauses(self, conjuncts: Sequence[Formula]) -> list[Clause]:
        """A test for null is implied by a later clause that dereferences the same value."""
        comparisons = [part for part in conjuncts if isinstance(part, Comparison)]
        if len(comparisons) != len(conjuncts):
            return []
        receivers = [_get_receiver(comparison.left) for comparison in comparisons]
        clauses = [
            self.build_clause(comparison)
            for comparison in comparisons
            if (comparison.operator, comparison.right) != ("!=", NULL)
            or comparison.left not in receivers
        ]
        return list(filter(None, clauses)) if all(clauses) else []

    def build_clause(self, comparison: Comparison) -> Clause | None:
        """Returns `comparison` in words."""
        left, operator, right = comparison.left, comparison.operator, comparison.right
        if right == TRUE:
            return self._build_flag_clause(left, operator == "==")
        if comparison.holds_for_nan and operator != "!=":
            return None
        if right == ZERO and left.kind is ValueKind.SIZE and left.receiver and operator != ">=":
            subject = self.format_value(left.receiver) if operator != "<" else None
            state = "empty" if operator in ("==", "<=") else "not empty"
            return Clause(subject, "is", state) if subject else None
        if right == ZERO and operator in ("==", "!=") and left.name == "&":
            return self._build_bit_clause(left, operator == "!=")
        subject, other = self.format_value(left), self.format_value(right)
        if not (subject and other):
            return None
        if right == NULL and left.field and subject[0] != "`":
            return Clause(subject, "is", "not set" if operator == "==" else "set")
        if operator in _RELATIONS:
            state = _SIGNS[operator] if other == "0" else f"{_RELATIONS[operator]} {other}"
            return Clause(subject, "is", state)
        is_constant = right.field is not None and right.field.modifiers >= {"static", "final"}
        if is_constant and left.field and "`" not in subject + other:
            return None  # The number of a private state tells readers nothing.
        if is_constant or right.kind in (ValueKind.LITERAL, ValueKind.CONSTANT):
            return Clause(subject, "is", other if operator == "==" else f"not {other}")
        return Clause(subject, "is", f"{'not ' * (operator == '!=')}the same as {other}")

    def _build_bit_clause(self, masked: Value, is_set: bool) -> Clause | None:
        bits, mask = masked.operands[0], masked.operands[-1]
        subject, name = self.format_value(bits), self.format_code(mask)
        if not (subject and name == mask.name and mask.kind is ValueKind.CONSTANT):
            return None
        return Clause(subject, f"has {'a' if is_set else 'no'} bit of `{name}` set")

    def _build_flag_clause(self, flag: Value, is_true: bool) -> Clause | None:
        receiver, arguments = _get_receiver(flag), flag.operands[1:]
        if flag.name == "instanceof" and flag.node:
            subject = self.format_value(flag.operands[0])
            name = self.body.index.get_text(flag.node, "right").partition("<")[0]
            state = f"{'not ' * (not is_true)}an instance of `{name}`"
            return Clause(subject, "is", state) if subject and PLAIN_NAME.fullmatch(name) else None
        if receiver and (states := _STRING_TESTS.get(f"{receiver.name}.{flag.name}")):
            subject = self.format_value(arguments[0]) if arguments else None
            state = " or ".join(states) if is_true else f"neither {' nor '.join(states)}"
            return Clause(subject, "is", state) if subject else None
        if flag.name == "equals" and receiver and receiver.name == "Objects":
            receiver, arguments = arguments[0], arguments[1:]
        if receiver and receiver != THIS and not CLASS_NAME.fullmatch(receiver.name):
            verbs = PREDICATE_VERBS.get((flag.name, len(arguments) * (flag.kind is ValueKind.CALL)))
            words = [self.format_value(operand) for operand in (receiver, *arguments)]
            if verbs and all(words):
                return Clause(str(words[0]), verbs[not is_true], "".join(map(str, words[1:])))
            if (match := _ADJECTIVE.fullmatch(flag.name)) and len(words) == 1 and words[0]:
                return Clause(words[0], "is", f"{'not ' * (not is_true)}{format_words(match[1])}")
        subject = self.format_value(flag)
        return Clause(subject, "is", str(is_true).lower()) if subject else None


def format_empty_value(body: Body, node: Node) -> str | None:
    """Returns words for an expression such as `""` or `List.of()`."""
    if node.end_byte - node.start_byte > _MAX_CODE_LENGTH:
        return None
    source = " ".join(body.site.file.get_text(node).split())
    return next((text for form, text in _EMPTY_VALUES.items() if form.fullmatch(source)), None)


def format_decimal(body: Body, node: Node) -> str | None:
    """Returns a literal such as `0.5f` without its suffix, if it has at most three digits."""
    match = _DECIMAL.fullmatch(body.site.file.data, *node.byte_range)
    return match[1].decode() if match else None


def format_action(body: Body, call: Call) -> str | None:
    """Returns `calls` and the target of `call`, or the name of a hidden target as a verb phrase."""
    target = body.resolver.resolve_call(call.node)
    if can_name_method(body, call.name) and (
        not (target and is_api(body)) or is_visible(body, target)
    ):
        name = f"`{'super.' * _is_super_call(body, call.node)}{call.name}`"
        return (
            f"calls {format_link(body, target) or name}"
            if PLAIN_NAME.fullmatch(call.name)
            else None
        )
    verb, _, rest = (format_words(call.name) or "").partition(" ")
    is_phrase = verb in _MAINTENANCE_VERBS and rest and not _NON_NOUN.search(rest)
    return f"{conjugate_third_person(verb)} the {rest}" if is_phrase else None


def is_query_name(name: str, receiver: Value | None) -> bool:
    """Whether a method that is not interpreted is assumed to change nothing, from its name."""
    is_pure_class = receiver is not None and receiver.name in PURE_CLASSES
    return is_pure_class or bool(QUERY.fullmatch(name) or _GETTER.fullmatch(name))


def is_noun_name(name: str) -> bool:
    """Whether a method is named like a property, as `columns()` is and `flush()` is not."""
    first_word = extract_words(name)[:1]
    return VERBS.isdisjoint(first_word) and not _ADVANCING_NAME.match(name) and name != "new"


def _get_receiver(value: Value) -> Value | None:
    return value.operands[0] if value.kind is ValueKind.CALL else value.receiver


def _is_super_call(body: Body, call: Node | None) -> bool:
    return body.index.get_text(call, "object") == "super"


def _merge_clauses(clauses: Sequence[Clause], conjunction: str) -> list[str]:
    """Joins the complements of one subject and verb."""
    complements: dict[tuple[str, str], list[str]] = {}
    for subject, verb, complement in dict.fromkeys(clauses):
        complements.setdefault((subject, verb), []).append(complement)
    texts: list[str] = []
    for (subject, verb), states in complements.items():
        if verb.startswith("does not"):  # A negated verb would apply to the whole list.
            texts += (f"{subject} {verb} {state}" for state in states)
            continue
        # "Not a or b" could be read as "neither".
        ordered = sorted(states, key=lambda state: state.startswith("not "))
        texts.append(f"{subject} {verb} {format_list(ordered, conjunction)}".rstrip())
    return texts
