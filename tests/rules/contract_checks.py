"""Checks the facts on results, effects and parameters against recorded calls."""

import re

from condition_parser import PARTIAL_SUFFIX, evaluate_condition, is_case

from glossator.rules.templates import Template


def check_contract(observations, fact):
    """Returns the template of `fact`, once every call that returned has confirmed it."""
    returned = [observation for observation in observations if not observation.has_failed]
    values = fact.template.pattern.fullmatch(fact.text).groupdict()
    if fact.tag and fact.tag.name == "param":
        values["name"] = fact.tag.subject
    CONTRACT_CHECKS[fact.template](returned, **values)
    return fact.template


def check_true_condition(calls, condition):
    for call in calls:
        is_true = evaluate_condition(condition, call.inputs._asdict())
        assert call.outcome == f"returns {str(is_true).lower()}"


def check_special_result(calls, value, condition):
    cases = [case.partition(" if ") for case in f"{value} if {condition}".split(", otherwise ")]
    outcomes = [(f"returns {result.removesuffix(' object')}", test) for result, _, test in cases]
    for call in calls:
        inputs = call.inputs._asdict()
        stated = (
            outcome for outcome, test in outcomes if not test or evaluate_condition(test, inputs)
        )
        if expected := next(stated, None):
            assert call.outcome == expected
        elif PARTIAL_SUFFIX not in condition:
            assert call.outcome != outcomes[0][0]


def check_non_null_result(calls):
    assert all(call.outcome != "returns null" for call in calls)


def check_non_null_argument(calls, name):
    assert all(getattr(call.inputs, name, "list") is not None for call in calls)


def check_excluded_values(calls, name, states):
    for state in re.split(", | or ", states.replace("negative", "less than 0")):
        assert not any(is_case(name, state, call.inputs._asdict()) for call in calls)


def check_range(calls, name, bounds):
    bounds = re.sub(r"from (.+) to (.+)", r"at least \1 and at most \2", bounds)
    for inputs in (call.inputs._asdict() for call in calls):
        # The bounds say nothing about NaN, or about null.
        if inputs[name] is not None and inputs[name] == inputs[name]:
            assert evaluate_condition(f"`{name}` is {bounds}", inputs)


def check_clamping(calls, name, bounds):
    """The subjects with numeric bounds store the value. The others are bounded by `b`."""
    numbers = list(map(int, re.findall(r"-?\d+", bounds)))
    for call in calls:
        limits = numbers or [call.inputs.b]
        low = limits[0] if "at most" not in bounds else -9
        high = limits[-1] if "at least" not in bounds else 9
        clamped = min(max(getattr(call.inputs, name), low), high)
        assert not numbers or f"level:{clamped}" in call.flags
        check_same_outcome(calls, call, call.inputs._replace(**{name: clamped}))


def check_substitution(calls, name, value, substitute):
    constants = {"null": None, "an empty string": ""}
    special, other = (constants.get(x, x) for x in (value, substitute))
    for call in calls:
        if str(getattr(call.inputs, name)) == str(special):
            check_same_outcome(calls, call, call.inputs._replace(**{name: other}))


def check_same_outcome(calls, call, other_inputs):
    """Compares `call` with the one that has `other_inputs`, if the sample includes that."""
    key = list(map(str, other_inputs))
    for other in calls if other_inputs != call.inputs else ():
        if other.inputs.b == other_inputs.b and list(map(str, other.inputs)) == key:
            assert (other.outcome, other.flags) == (call.outcome, call.flags)


def check_postcondition(calls, states):
    for name, value in re.findall(r"`#get(\w+)\(\)` returns (-?\w+)", states):
        assert all(f"{name.lower()}:{value}" in call.flags for call in calls)


def require_flag(flag, is_set=True):
    """Returns a check that `Harness` sets `flag` in every call, or in none."""

    def check_flag(calls, **_):
        assert all((flag in call.flags) == is_set for call in calls)

    return check_flag


CONTRACT_CHECKS = {
    Template.TRUE_CONDITION: check_true_condition,
    Template.SPECIAL_RESULT: check_special_result,
    Template.NON_NULL_RESULT: check_non_null_result,
    Template.FRESH_CONTAINER: require_flag("fresh"),
    Template.NON_NULL_ARGUMENT: check_non_null_argument,
    Template.EXCLUDED_VALUES: check_excluded_values,
    Template.RANGE: check_range,
    Template.CLAMPED_ARGUMENT: check_clamping,
    Template.SUBSTITUTED_ARGUMENT: check_substitution,
    Template.CLOSED_ARGUMENT: require_flag("reader-closed"),
    Template.OPEN_ARGUMENT: require_flag("reader-closed", is_set=False),
    Template.CLEARING: require_flag("cleared"),
    Template.POSTCONDITION: check_postcondition,
}
