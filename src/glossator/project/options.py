"""The annotation options, and the valid values of every setting."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from glossator.errors import GlossatorError
from glossator.java.sites import Visibility
from glossator.setting_validation import (
    BOOLEAN,
    STRING,
    STRING_LIST,
    require_choice,
    require_integer,
    require_number,
)

MIN_WIDTH, DEFAULT_WIDTH = 40, 100


class CommentType(StrEnum):
    """The values of `--only`."""

    HEADERS = "headers"
    SNIPPETS = "snippets"


#: The valid values of the fields of `Options` and of its subclass `Settings`.
CONSTRAINTS = {
    "add_constructors": BOOLEAN,
    "complete": BOOLEAN,
    "custom_tags": STRING_LIST,
    "doclint": BOOLEAN,
    "encoding": STRING,
    "exclude": STRING_LIST,
    "fail_under": require_number(0, 100),
    "ignore": STRING_LIST,
    "informative": BOOLEAN,
    "min_confidence": require_number(0, 1),
    "only": require_choice(CommentType),
    "select": STRING_LIST,
    "since": STRING,
    "visibility": require_choice(Visibility),
    "width": require_integer(MIN_WIDTH),
}


@dataclass(frozen=True)
class Options:
    """Selects the sites that get a comment, and the line width."""

    #: `headers` or `snippets`; None for both.
    only: str | None = None
    #: The narrowest visibility of a header: `public`, `protected`, `package` or `private`.
    visibility: str = "protected"
    #: None for the model's threshold for each site kind; 0 gives every eligible site a comment.
    min_confidence: float | None = None
    #: None for `max_line_length` in `.editorconfig`, or else `DEFAULT_WIDTH`.
    width: int | None = None
    #: Whether to add the missing tags and facts to existing Javadoc.
    complete: bool = False
    #: Whether to write only what says more than the name and the signature.
    informative: bool = False
    #: Whether to write what javadoc asks for. It disables `only`, `complete` and `informative`.
    doclint: bool = False
    #: With `doclint`, whether to declare implicit constructors. No settings file can set it.
    add_constructors: bool = False

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in CONSTRAINTS and (value is not None or name == "visibility"):
                CONSTRAINTS[name].validate(name, value)


def resolve_mode(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the explicit options `overrides`, with `doclint` off if they ask for another mode.

    Raises `GlossatorError` if they contradict each other.
    """
    flags = [f"--{name}" for name in ("complete", "informative") if overrides.get(name)]
    flags += ["--only snippets"] * (overrides.get("only") == CommentType.SNIPPETS)
    if overrides.get("add_constructors") and not overrides.get("doclint"):
        raise GlossatorError("--add-constructors needs --doclint")
    if flags and overrides.get("doclint"):
        raise GlossatorError(
            f"--doclint writes exactly the comments and tags that javadoc asks for; omit {flags[0]}"
        )
    return {**overrides, "doclint": False} if flags else dict(overrides)
