"""Validates settings: configuration keys, command-line flags, API keywords and preset fields."""

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from glossator.errors import GlossatorError


@dataclass(frozen=True)
class Constraint:
    """The values that one setting accepts."""

    #: Completes the sentence "NAME must be ...".
    description: str
    predicate: Callable[[Any], bool]
    #: Converts command-line text to a value; raises `ValueError` or `KeyError` if it cannot.
    converter: Callable[[str], object] = str

    def validate(self, name: str, value: object) -> None:
        """Raises `GlossatorError` if `value` is invalid. `name` is the key, flag or keyword."""
        if not self.predicate(value):
            raise GlossatorError(f"{name} must be {self.description}, got {value!r}")

    def parse_value(self, name: str, text: str) -> Any:
        """Converts `text` to the setting's type, and validates the result."""
        value: object = text
        with suppress(KeyError, ValueError):
            value = self.converter(text)
        self.validate(name, value)
        return value


BOOLEAN = Constraint(
    "true or false",
    lambda value: isinstance(value, bool),
    {"true": True, "false": False}.__getitem__,
)
STRING = Constraint("a string", lambda value: isinstance(value, str))
STRING_LIST = Constraint(
    "a list of strings",
    lambda value: isinstance(value, list | tuple) and all(map(STRING.predicate, value)),
)


def require_choice(choices: Iterable[str]) -> Constraint:
    """Returns a constraint that accepts each of `choices`."""
    allowed = tuple(choices)
    return Constraint(f"one of {', '.join(allowed)}", allowed.__contains__)


def require_integer(minimum: int, maximum: float = math.inf) -> Constraint:
    """Returns a constraint that accepts the integers from `minimum` to `maximum`, inclusive."""
    return Constraint(
        f"an integer {_describe_range(minimum, maximum)}",
        lambda value: _is_finite(value, Integral) and minimum <= value <= maximum,
        int,
    )


def require_number(
    minimum: float, maximum: float = math.inf, *, exclude_minimum: bool = False
) -> Constraint:
    """Returns a constraint that accepts the finite numbers from `minimum` to `maximum`."""
    return Constraint(
        f"a number {_describe_range(minimum, maximum, exclude_minimum)}",
        lambda value: (
            _is_finite(value, Real)
            and minimum <= value <= maximum
            and not (exclude_minimum and value == minimum)
        ),
        float,
    )


def validate_key(key: str, known_keys: Collection[str]) -> None:
    """Raises `GlossatorError`, with the closest match, unless `key` is in `known_keys`."""
    if key not in known_keys:
        matches = get_close_matches(key.lower(), known_keys, 1)
        hint = (
            f"did you mean {matches[0]!r}?" if matches else f"the keys are {', '.join(known_keys)}"
        )
        raise GlossatorError(f"unknown key {key!r}; {hint}")


def _is_finite(value: Any, number_type: type) -> bool:
    # `math.isfinite` overflows on a very large integer.
    is_number = isinstance(value, number_type) and not isinstance(value, bool)
    return is_number and -math.inf < value < math.inf


def _describe_range(minimum: float, maximum: float, exclude_minimum: bool = False) -> str:
    if exclude_minimum:
        return f"greater than {minimum}" + (f" and at most {maximum}" * (maximum < math.inf))
    return f"between {minimum} and {maximum}" if maximum < math.inf else f"of at least {minimum}"
