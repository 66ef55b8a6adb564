"""Evaluates the wording of a condition, given the value of each input by name."""

import operator
import re
from itertools import product

PARTIAL_SUFFIX = ", among other cases"
RELATIONS = {
    "less than ": operator.lt,
    "at most ": operator.le,
    "greater than ": operator.gt,
    "at least ": operator.ge,
    "not ": operator.ne,
    "": operator.eq,
}
SYNONYMS = {
    "zero or positive": "at least 0",
    "zero or negative": "at most 0",
    "negative": "less than 0",
    "positive": "greater than 0",
}
LITERALS = {"null": None, "true": True, "false": False}


def normalize_condition(condition):
    condition = condition.removesuffix(PARTIAL_SUFFIX).replace("`", "").replace("the same as ", "")
    for plain, exact in SYNONYMS.items():
        condition = condition.replace(plain, exact)
    return condition


def parse_cases(condition):
    """The pairs of a subject and a state that a condition lists. A conjunction has no subject."""
    for clause in normalize_condition(condition).split(", or "):
        if " and " in clause:
            yield None, clause
            continue
        yield from product(*(re.split(", | or ", side) for side in clause.split(" is ")))


def evaluate_operand(text, inputs):
    if text == "the length of s":
        return len(inputs["s"])
    if " plus " in text:
        return sum(evaluate_operand(term, inputs) for term in text.split(" plus "))
    if text in inputs:
        return inputs[text]
    return LITERALS[text] if text in LITERALS else int(text)


def is_case(subject, state, inputs):
    if subject is None:
        return evaluate_clauses(state, inputs)
    if state == "not empty":
        return bool(inputs[subject])
    if state in ("empty", "blank"):
        return evaluate_operand(subject, inputs) == ""
    prefix = next(relation for relation in RELATIONS if state.startswith(relation))
    try:
        left, right = (evaluate_operand(x, inputs) for x in (subject, state.removeprefix(prefix)))
        return ("null" in state or None not in (left, right)) and RELATIONS[prefix](left, right)
    except TypeError:  # The length of null.
        return False


def evaluate_condition(condition, inputs):
    """Whether a text such as `a is negative and b is 0, or if s is null` holds."""
    groups = normalize_condition(condition).split(", or if ")
    return any(evaluate_clauses(group, inputs) for group in groups)


def evaluate_clauses(text, inputs):
    combine, results, subject = all if " and " in text else any, [], None
    for part in re.split(", or |, | or | and ", text):
        *named, state = part.split(" is ")
        subject = named[0] if named else subject
        results.append(is_case(subject, state, inputs))
    return combine(results)
