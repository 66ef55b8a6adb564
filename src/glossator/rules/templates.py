"""The wording of every fact. The rules format these templates, and `check` recognizes them."""

import re
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from glossator.java.sites import Tag

_PLACEHOLDER = re.compile(r"\\\{(\w+)\\\}")
#: What a placeholder can stand for, if not any text.
_PLACEHOLDER_PATTERNS = {
    "value": r"true|false|null|-?[\d.]+|`[^`]+`|this object|(?:an )?empty(?: \w+)?",
    "inclusion": "inclusive|exclusive",
    "operations": r"(?:may )?(?:read|write|delete|create|list|open|execute|start)s? "
    r"(?:SQL|a (?:file|directory|connection|process))(?:(?:,| and) .+)?",
    "treatment": "logs|ignores",
    "unit": r"(?:milli|micro|nano)?seconds(?: since the epoch)?|minutes|hours|days|degrees|radians",
}


def _build_group(placeholder: re.Match[str]) -> str:
    return f"(?P<{placeholder[1]}>{_PLACEHOLDER_PATTERNS.get(placeholder[1], '.+?')})"


class FactKind(StrEnum):
    """What a fact is about."""

    RESULT = auto()
    EFFECT = auto()
    PARAMETER = auto()
    THROWS = auto()
    #: Another member that does the work.
    DELEGATION = auto()
    #: The instances of a class.
    INSTANCES = auto()
    #: What a test asserts.
    ASSERTION = auto()


class Position(Enum):
    """Where a fact is written."""

    #: As a sentence after the summary.
    REMARK = auto()
    #: As the text of a tag. It adds a `@throws` that the comment lacks.
    TAG_TEXT = auto()
    #: After the text of a tag and a semicolon.
    NOTE = auto()


_RESULT_REMARK, _EFFECT = (FactKind.RESULT, Position.REMARK), (FactKind.EFFECT, Position.REMARK)
_DELEGATION = FactKind.DELEGATION, Position.REMARK
_RETURN, _RETURN_NOTE = (FactKind.RESULT, Position.TAG_TEXT), (FactKind.RESULT, Position.NOTE)
_PARAM_NOTE, _THROWS = (FactKind.PARAMETER, Position.NOTE), (FactKind.THROWS, Position.TAG_TEXT)


class Template(Enum):
    """The form of a text with no capital or full stop. The first one that matches identifies it.

    A final False marks a fact that does not make a comment worth writing by itself.
    """

    # Remarks.
    EMPTY_BODY = "this implementation does nothing", *_EFFECT
    CONSTANT_RESULT = "this implementation always returns {value}", *_RESULT_REMARK
    OVERLOAD_DEFAULTS = "calls {overload} with {arguments}", *_DELEGATION
    HIDDEN_DEFAULTS = "uses {arguments}", *_DELEGATION
    EQUIVALENT_CALL = "equivalent to {call}", *_DELEGATION
    FORWARDING = "delegates to {target}", *_DELEGATION, False
    DEFAULT = "the default is {value}", *_RESULT_REMARK
    RECOVERY = "returns {value} if it catches {exceptions}", *_RESULT_REMARK
    EARLY_RETURN = "returns {value} if {condition}", *_RESULT_REMARK
    UNMODIFIABLE_RESULT = "the result cannot be modified", *_RESULT_REMARK
    COPIED_RESULT = "the result is a copy", *_RESULT_REMARK
    LAZY_RESULT = "the result is made when first needed, and then kept", *_RESULT_REMARK
    RESETTABLE_RESULT = (
        "the result is made when needed, and kept until it is reset",
        *_RESULT_REMARK,
    )
    CACHED_RESULT = "a result that is not null is cached", *_RESULT_REMARK
    CACHED_PER_KEY = "the result for each {key} is made when first needed, and then kept", *_EFFECT
    NOOP_GUARD = "does nothing if {condition}", *_EFFECT
    CALLS_ON_CHANGE = "if the value changes, it also {actions}", *_EFFECT
    ALSO_CALLS = "it also {actions}", *_EFFECT
    EXIT = "may exit the JVM", *_EFFECT
    BLOCKING = "may block the calling thread while it {cause}", *_EFFECT
    INPUT_OUTPUT = "{operations}", *_EFFECT
    PRINTING = "prints to standard {streams}", *_EFFECT
    SYSTEM_PROPERTY = "changes a system property, which affects the whole JVM", *_EFFECT
    NEW_THREAD = "starts a new thread", *_EFFECT
    SUBMITTED_TASK = "hands the work to an executor, and does not wait for it", *_EFFECT
    NOTIFICATION = "notifies {listeners}", *_EFFECT
    POSSIBLE_NOTIFICATION = "may notify {listeners}", *_EFFECT
    CLOSING = "closes {resources}", *_EFFECT
    REPLACED_CONTENTS = "discards the previous contents of {containers}", *_EFFECT
    CLEARING = "clears {containers}", *_EFFECT
    REPLACED_ENTRY = "replaces any previous value for {key}", *_EFFECT
    KEPT_ENTRY = "keeps any previous value for {key}", *_EFFECT
    UNIQUE_ELEMENT = "adding the same {element} again has no effect", *_EFFECT
    SWALLOWED_EXCEPTION = "catches and {treatment} {exceptions}", *_EFFECT
    POSTCONDITION = "afterwards, {states}", *_EFFECT
    LOCKING = "holds {lock} while it runs", *_EFFECT, False
    ASSERTION = "asserts that {clauses}", FactKind.ASSERTION, Position.REMARK
    FACTORIES = "use {factories} to get one", FactKind.INSTANCES, Position.REMARK, False
    IMMUTABLE = "instances are immutable", FactKind.INSTANCES, Position.REMARK

    # The texts of `@return`, and the notes after them.
    CHAINED_THIS = "this object, for chaining", *_RETURN, False
    THIS = "this object", *_RETURN, False
    TRUE_CONDITION = "true if {condition}", *_RETURN
    PREVIOUS_VALUE = "the previous value for {key}, or null if there was none", *_RETURN
    SHARED_RESULT = "not a copy", *_RETURN_NOTE
    FIXED_RESULT = "it never changes", *_RETURN_NOTE, False
    CONSTRUCTOR_RESULT = "as passed to the constructor", *_RETURN_NOTE, False
    SETTER_RESULT = "as set by {setters}", *_RETURN_NOTE, False
    CHANGED_RESULT = "changed by {writers}", *_RETURN_NOTE, False
    VIEW = "a view, not a copy", *_RETURN_NOTE
    UNMODIFIABLE_VIEW = "an unmodifiable view, which reflects later changes", *_RETURN_NOTE
    FRESH_CONTAINER = "a new {container} that the caller may modify", *_RETURN_NOTE
    TRANSFORMED_RESULT = "a new instance, not this object", *_RETURN_NOTE
    NEW_RESULT = "a new one for each call", *_RETURN_NOTE, False
    SINGLE_INSTANCE = "the same instance for each call", *_RETURN_NOTE
    ABSENT_RESULT = "{value} if there is none", *_RETURN_NOTE
    SPECIAL_RESULT = "{value} if {condition}", *_RETURN_NOTE
    UNSET_RESULT = "null until {setter} is called", *_RETURN_NOTE
    NULLABLE_RESULT = "may be null", *_RETURN_NOTE
    NON_NULL_RESULT = "never null", *_RETURN_NOTE, False
    RESULT_UNIT = "in {unit}", *_RETURN_NOTE

    # The notes after the texts of `@param`.
    IGNORED = "this implementation ignores it", *_PARAM_NOTE
    NULLABLE_ARGUMENT = "may be null", *_PARAM_NOTE
    NON_NULL_ARGUMENT = "must not be null", *_PARAM_NOTE, False
    EXCLUDED_VALUES = "must not be {states}", *_PARAM_NOTE
    RANGE = "must be {bounds}", *_PARAM_NOTE
    CLAMPED_ARGUMENT = "clamped to {bounds}", *_PARAM_NOTE
    SUBSTITUTED_ARGUMENT = "{value} is treated as {substitute}", *_PARAM_NOTE
    CLOSED_ARGUMENT = "it is closed by this call", *_PARAM_NOTE
    OPEN_ARGUMENT = "it is left open", *_PARAM_NOTE
    MUTATED_ARGUMENT = "may be changed in place", *_PARAM_NOTE
    MODIFIED_ARGUMENT = "modified through {calls}", *_PARAM_NOTE
    APPENDED_ARGUMENT = "the output is appended to it", *_PARAM_NOTE
    OVERWRITTEN_FILE = "an existing file is overwritten", *_PARAM_NOTE
    SHARED_ARGUMENT = "it is kept, not copied", *_PARAM_NOTE
    COPIED_ARGUMENT = "it is copied", *_PARAM_NOTE
    ARGUMENT_UNIT = "in {unit}", *_PARAM_NOTE
    ARGUMENT_SYNTAX = "interpreted as {syntax}", *_PARAM_NOTE
    CASELESS_ARGUMENT = "case is ignored", *_PARAM_NOTE
    INDEX = "a zero-based index into {container}", *_PARAM_NOTE, False
    BOUND = "{inclusion}", *_PARAM_NOTE
    SWITCH = "if {value}, it {actions}", *_PARAM_NOTE
    KEY = "used as a key in {container}", *_PARAM_NOTE, False
    ADDED_ARGUMENT = "added to {container}", *_PARAM_NOTE, False
    STORED_FOR_READERS = "used by {readers}", *_PARAM_NOTE, False
    STORED_FOR_GETTER = "available from {getter}", *_PARAM_NOTE, False
    PASSED_ELEMENTS = "each element is passed to {target}", *_PARAM_NOTE, False
    PASSED_ARGUMENT = "passed to {target}", *_PARAM_NOTE, False

    # The texts of `@throws`.
    ALWAYS_THROWN = "always, in this implementation", *_THROWS
    WRAPPED_EXCEPTION = "in place of a caught {exceptions}", *_THROWS
    EXPECTED_EXCEPTION = "as the test expects", *_THROWS, False
    THROW_CONDITION = "if {condition}", *_THROWS

    def __init__(
        self, form: str, kind: FactKind, position: Position, is_informative: bool = True
    ) -> None:
        self.form, self.kind, self.position = form, kind, position
        #: Whether the fact alone makes a comment worth writing.
        self.is_informative = is_informative

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """A regular expression for the text, with a named group for each placeholder."""
        return re.compile(_PLACEHOLDER.sub(_build_group, re.escape(self.form)))

    @property
    def tag_name(self) -> str | None:
        """The name of the tag that the text belongs to; None for a remark."""
        return None if self.position is Position.REMARK else _TAG_NAMES[self.kind]

    def format(self, **values: str) -> str:
        """Returns the text with `values` in its placeholders."""
        return self.form.format(**values)


_TAG_NAMES = {FactKind.RESULT: "return", FactKind.PARAMETER: "param", FactKind.THROWS: "throws"}


class Fact(NamedTuple):
    """One proven statement about a declaration."""

    template: Template
    #: None for a remark.
    tag: Tag | None
    #: Backticks mark code. Code with a `#`, as in `Pump#run(int)`, is a link that resolves.
    text: str
    #: Whether it adds little to the name and the signature of this declaration.
    is_evident: bool = False

    @property
    def kind(self) -> FactKind:
        """What the fact is about."""
        return self.template.kind

    @property
    def position(self) -> Position:
        """Where the fact is written."""
        return self.template.position

    @property
    def is_informative(self) -> bool:
        """Whether the fact alone makes a comment worth writing."""
        return self.template.is_informative and not self.is_evident


def parse_fact(text: str, tag: Tag | None = None) -> Fact | None:
    """Returns the fact that `text` states as a remark or in `tag`; None if no template matches."""
    tag_name = tag.name if tag else None
    for template in Template:
        if template.tag_name == tag_name and template.pattern.fullmatch(text):
            return Fact(template, tag, text)
    return None
