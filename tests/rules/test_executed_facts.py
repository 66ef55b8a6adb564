"""Generates Java methods, runs them, and checks each stated fact against the recorded calls."""

import math
import os
import random
import re
import subprocess
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pytest
from condition_parser import PARTIAL_SUFFIX, is_case, parse_cases
from contract_checks import CONTRACT_CHECKS, check_contract
from java_generator import generate_classes

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.facts import list_facts
from glossator.rules.templates import Position, Template

IMPORTS = "import java.io.*; import java.nio.file.*; import java.util.*;\n"
HARNESS = Path(__file__).with_name("Harness.java")
#: For each kind of fact, the minimum number that the generated methods must yield.
MIN_COUNTS = {
    "throws if": 60,
    "throws in place of": 15,
    "returns if": 10,
    "returns if it catches": 5,
    "does nothing if": 15,
    "may be null": 15,
    "ignores it": 50,
    "kept": 5,
    "copied": 3,
    "changed in place": 5,
    "result may be null": 3,
    "this object": 10,
    "also calls": 5,
    "result is a copy": 3,
    "not a copy": 3,
    "lazy": 3,
    "default": 3,
    "null if there is none": 2,
    **dict.fromkeys(CONTRACT_CHECKS, 2),
    Template.TRUE_CONDITION: 15,
    Template.SPECIAL_RESULT: 15,
    Template.NON_NULL_ARGUMENT: 15,
    Template.RANGE: 10,
}


class Inputs(NamedTuple):
    a: int
    b: int
    d: float
    level: int
    closed: bool
    s: str | None
    w: int | None


class Observation(NamedTuple):
    """One call. See `Harness.java` for the outcomes and the flags."""

    inputs: Inputs
    outcome: str
    flags: frozenset[str]

    @property
    def has_failed(self):
        return self.outcome.startswith("throws")


def generate_inputs(rng):
    """Each combination of the primitive inputs is paired with every `s` and `w`."""
    grid = list(
        product((-1, 0, 1, 2), (-1, 0, 2), (math.nan, -1.0, 0.0, 1.0), (-1, 0, 1), (False, True))
    )
    return [
        Inputs(*values, s, w)
        for values in rng.sample(grid, 30)
        for s, w in product((None, "", "x"), (None, -1, 1))
    ]


def generate_witness_inputs():
    """Every combination of the values that the generated conditions can tell apart."""
    numbers = (-1, 0, 1, 2)
    doubles, strings = (math.nan, -1.0, 0.0, 1.0), (None, "", "x", "xx")
    grid = product(numbers, numbers, doubles, numbers, (False, True), strings, (None, *numbers))
    return [Inputs(*values) for values in grid]


def run_classes(directory, sources, inputs):
    """The observations of each class, from one compilation and one run."""
    (directory / "Subjects.java").write_text(IMPORTS + "\n".join(sources))
    command = ["javac", "-J-XX:TieredStopAtLevel=1", "-nowarn", "-d", ".", HARNESS, "Subjects.java"]
    subprocess.run(command, cwd=directory, check=True)
    rows = "".join(",".join(map(str, row)).replace("nan", "NaN") + "\n" for row in inputs)
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", ".", "Harness", str(len(sources))]
    output = subprocess.run(
        command, cwd=directory, input=rows, text=True, check=True, stdout=subprocess.PIPE
    ).stdout
    lines = iter(output.splitlines())
    for _ in sources:
        records = (next(lines).split("|") for _ in inputs)
        yield [
            Observation(row, outcome, frozenset(flags.split()))
            for row, (outcome, flags) in zip(inputs, records, strict=True)
        ]


def is_other_input_invalid(observation, subject):
    """Whether the JVM itself rejected an input other than `subject`."""
    if observation.outcome == "throws NegativeArraySizeException":
        return subject != "a"
    others = (getattr(observation.inputs, name) for name in ("s", "w") if name != subject)
    return "implicit" in observation.flags and None in others


def select_case(observations, subject, state):
    return [
        observation
        for observation in observations
        if is_case(subject, state, observation.inputs._asdict())
        and not is_other_input_invalid(observation, subject)
    ]


def check_throws(observations, exception, condition):
    outcome, cases = f"throws {exception}", list(parse_cases(condition))
    for case in cases:
        selected = select_case(observations, *case)
        # A call that violates another precondition too may get that one's exception.
        assert all(observation.has_failed for observation in selected)
        assert not selected or any(observation.outcome == outcome for observation in selected)
    for observation in observations:
        if (
            observation.outcome == outcome
            and "implicit" not in observation.flags
            and PARTIAL_SUFFIX not in condition
        ):
            assert any(is_case(*case, observation.inputs._asdict()) for case in cases)


def check_caught(observations, outcome, caught):
    """`raised:X` flags name the classes of the exception that the `try` block raised."""
    names, _, excluded = caught.removesuffix(PARTIAL_SUFFIX).partition(" other than ")
    names, excluded = (
        {f"raised:{x}" for x in re.findall(r"`(\w+)`", t)} for t in (names, excluded)
    )
    for observation in observations:
        if observation.flags & names and not observation.flags & excluded:
            assert observation.outcome == outcome


def group_by_other_inputs(observations, name):
    groups = defaultdict(list)
    for observation in observations:
        groups[str(observation.inputs._replace(**{name: None}))].append(observation)
    return groups.values()


def check_remark(observations, remark):
    """Returns the kind of the remark, or None if it makes no claim about behaviour."""
    returned = [observation for observation in observations if not observation.has_failed]
    if match := re.fullmatch(r"returns (\S+) if it catches (.*)", remark):
        check_caught(observations, f"returns {match[1]}", match[2])
        return "returns if it catches"
    if match := re.fullmatch(r"(returns \S+|does nothing) if (.*)", remark):
        is_noop = match[1] == "does nothing"
        for case in parse_cases(match[2]):
            for observation in select_case(observations, *case):
                assert observation.outcome == ("returns void" if is_noop else match[1])
                assert not (is_noop and "effect" in observation.flags)
        return "does nothing if" if is_noop else "returns if"
    if match := re.fullmatch(
        r"(if the value changes, )?it also calls `#notifyListeners\(\)`", remark
    ):
        for observation in returned:
            is_expected = not match[1] or observation.inputs.a != observation.inputs.level
            assert ("notified" in observation.flags) == is_expected
        return "also calls"
    if match := re.fullmatch(r"the default is (.*)", remark):
        assert all(f"initial:{match[1]}" in observation.flags for observation in observations)
        return "default"
    if remark == "the result is a copy":
        assert all(
            "equal" in observation.flags and "shared" not in observation.flags
            for observation in returned
        )
        return "result is a copy"
    if remark.endswith(("and then kept", "is cached")):
        results = [observation for observation in returned if observation.outcome != "returns null"]
        assert all("stable" in value.flags for value in results)
        assert results == returned or remark.endswith("is cached")
        return "lazy"
    return None


def check_parameter_note(observations, name, note):
    returned = [observation for observation in observations if not observation.has_failed]
    match note:
        case "may be null":
            for group in group_by_other_inputs(observations, name):
                [call] = (
                    observation
                    for observation in group
                    if getattr(observation.inputs, name) is None
                )
                if call.has_failed and not is_other_input_invalid(call, name):
                    assert sum(observation.has_failed for observation in group) > 1
            return "may be null"
        case "this implementation ignores it" if name in ("s", "w"):
            for group in group_by_other_inputs(observations, name):
                assert len({(observation.outcome, observation.flags) for observation in group}) == 1
            return "ignores it"
        case "it is kept, not copied":
            assert all("kept" in observation.flags for observation in returned)
            return "kept"
        case "it is copied":
            assert not any("kept" in observation.flags for observation in returned)
            return "copied"
        case "may be changed in place":
            return "changed in place" if any("mutated" in x.flags for x in observations) else None
    return None


def check_result_note(observations, note):
    match note:
        case "may be null":
            assert any(observation.outcome == "returns null" for observation in observations)
            return "result may be null"
        case "not a copy":
            assert all("shared" in observation.flags for observation in observations)
            return "not a copy"
        case "null if there is none":
            assert all(observation.outcome == "returns null" for observation in observations)
            return "null if there is none"
    return None


def check_tag(observations, tag, text):
    if tag.name == "return":
        assert {
            observation.outcome for observation in observations if not observation.has_failed
        } <= {"returns this"}
        return "this object"
    if text.startswith("if "):
        check_throws(observations, tag.subject, text.removeprefix("if "))
        return "throws if"
    if text.startswith("always"):
        assert all(observation.has_failed for observation in observations)
        return "throws always"
    check_caught(observations, f"throws {tag.subject}", text.removeprefix("in place of a caught "))
    return "throws in place of"


def list_checks(source):
    """For each fact about the class's subject, which is its first method, a check of it."""
    _, subject, *_ = find_declarations(parse_java((IMPORTS + source).encode()))
    for fact in list_facts(subject):
        if fact.template in CONTRACT_CHECKS:
            yield check_contract, fact
        elif fact.position is Position.REMARK:
            yield check_remark, fact.text
        elif fact.position is Position.TAG_TEXT:
            yield check_tag, fact.tag, fact.text
        elif fact.tag.name == "return":
            yield check_result_note, fact.text
        else:
            yield check_parameter_note, fact.tag.subject, fact.text


def check_classes(directory, sources, inputs):
    """The number of confirmed facts of each kind, and the unconfirmed facts of each source."""
    counts, mismatches = Counter(), defaultdict(list)
    for source, observations in zip(sources, run_classes(directory, sources, inputs), strict=True):
        for check, *arguments in list_checks(source):
            try:
                counts[check(observations, *arguments)] += 1
            except AssertionError:
                mismatches[source].append(f"{arguments}: {source.splitlines()[1]}")
    return counts, mismatches


@pytest.mark.parametrize("seed", os.environ.get("GLOSSATOR_FACT_SEEDS", "1").split(","))
def test_stated_facts_hold_when_the_code_runs(tmp_path, seed):
    rng = random.Random(int(seed))
    counts, mismatches = check_classes(tmp_path, generate_classes(rng, 720), generate_inputs(rng))
    if mismatches:
        # The sample can lack the one input that returns null. The full grid includes the sample.
        sources = [re.sub(r"\bC\d+\b", f"C{i}", source) for i, source in enumerate(mismatches)]
        _, mismatches = check_classes(tmp_path, sources, generate_witness_inputs())
    false_facts = [item for found in mismatches.values() for item in found]
    assert not false_facts, "\n".join([f"{len(false_facts)} false facts", *false_facts])
    assert {kind: counts[kind] for kind, n in MIN_COUNTS.items() if counts[kind] < n} == {}
