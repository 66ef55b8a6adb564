"""The settings validator accepts its boundary values, and names the setting and a bad value."""

import math

import pytest

from glossator import GlossatorError
from glossator.setting_validation import (
    BOOLEAN,
    STRING,
    STRING_LIST,
    require_choice,
    require_integer,
    require_number,
    validate_key,
)


@pytest.mark.parametrize(
    ("constraint", "description", "valid_values", "invalid_values"),
    [
        (BOOLEAN, "true or false", [True, False], [1, "true", None]),
        (STRING, "a string", ["", "a"], [1, b"a"]),
        (STRING_LIST, "a list of strings", [[], ("a",)], ["a", [1]]),
        (require_choice("ab"), "one of a, b", ["a", "b"], ["ab", ["a"], None]),
        (require_integer(40), "an integer of at least 40", [40, 10**400], [39, 40.0, "40"]),
        (require_integer(0, 9), "an integer between 0 and 9", [0, 9], [-1, 10, True]),
        (require_number(0), "a number of at least 0", [0, 1e300], [-0.1, math.inf, math.nan]),
        (require_number(0, 1), "a number between 0 and 1", [0, 0.5, 1], [1.5, True, "0.5"]),
        (require_number(0, exclude_minimum=True), "a number greater than 0", [1e-9], [0]),
        (
            require_number(0, 1, exclude_minimum=True),
            "a number greater than 0 and at most 1",
            [1],
            [0.0, 2],
        ),
    ],
)
def test_error_names_the_setting_and_the_value(
    constraint, description, valid_values, invalid_values
):
    for value in valid_values:
        constraint.validate("--size", value)
    for value in invalid_values:
        with pytest.raises(GlossatorError) as error:
            constraint.validate("--size", value)
        assert str(error.value) == f"--size must be {description}, got {value!r}"


@pytest.mark.parametrize(
    ("constraint", "text", "expected", "invalid_text"),
    [
        (BOOLEAN, "false", False, "yes"),
        (require_integer(1), "12", 12, "1.5"),
        (require_number(0), "1e-3", 0.001, "low"),
        (require_choice(["adam"]), "adam", "adam", "Adam"),
    ],
)
def test_parse_value_converts_command_line_text(constraint, text, expected, invalid_text):
    assert constraint.parse_value("key", text) == expected
    with pytest.raises(GlossatorError, match=f"^key must be .*, got '{invalid_text}'$"):
        constraint.parse_value("key", invalid_text)


@pytest.mark.parametrize(
    ("key", "hint"), [("WIDHT", "did you mean 'width'?"), ("x", "the keys are width, seed")]
)
def test_unknown_key_gets_a_hint(key, hint):
    with pytest.raises(GlossatorError) as error:
        validate_key(key, ["width", "seed"])
    assert str(error.value) == f"unknown key {key!r}; {hint}"
