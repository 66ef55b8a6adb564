"""Summaries of JUnit and TestNG classes and methods."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from glossator.analysis.events import Call
from glossator.analysis.file_index import get_arguments
from glossator.analysis.values import THIS, Value, ValueKind
from glossator.java.declarations import get_annotation_names, get_modifier_nodes
from glossator.java.junit import contains_test_method, is_test_method
from glossator.java.lexing import strip_comments
from glossator.java.sites import Site
from glossator.rules.body import PLAIN_NAME, Body, format_list
from glossator.rules.expressions import format_clause, format_code
from glossator.rules.templates import Template

_LIFECYCLE_TEXTS = {
    **dict.fromkeys(("Before", "BeforeEach", "BeforeMethod"), "runs before each test"),
    **dict.fromkeys(("After", "AfterEach", "AfterMethod"), "runs after each test"),
    **dict.fromkeys(("BeforeAll", "BeforeClass"), "runs once, before the tests of this class"),
    **dict.fromkeys(("AfterAll", "AfterClass"), "runs once, after the tests of this class"),
}
_FRAMEWORK_PACKAGES = ("org.junit.", "org.testng.", "junit.framework.")
_TEST_METHOD_NAME = re.compile(
    r"(?:test_?)?([A-Za-z][A-Za-z\d]*?)(?:Test)?\d*((?:_\w*)?)", re.ASCII
)
_TEST_CLASS_NAME = re.compile(r"Test([A-Z]\w+)|(\w+?)(?:Tests?|TestCase)")
_WORD_START = re.compile(r"(?<=[a-z\d])(?=[A-Z])")
_EXPECTED_EXCEPTION_KEYS = ("expected", "expectedExceptions")
_FRAMEWORK_CALL = re.compile(
    rb"(?:\w+\.)?(?:(?:assert|verify|expect|then|when|given|do[A-Z])\w*|fail)\("
)
_OTHER_ASSERTION = re.compile(r"^(?:assert(?!Throws)|verify)")
_INSPECTION_METHOD = re.compile(
    r"toString|hashCode|equals|get(?:Class|Message)?|size|length|is(?:Empty|Present)|contains\w*"
    r"|(?:starts|ends)With"
)
#: JDK classes that hold the inputs and results of tests. A project can implement others, as `Path`.
_JDK_CLASS = re.compile(
    r"String(?:Builder|Buffer|Writer)|Arrays|Collections|Optional|Math|Big(?:Decimal|Integer)"
    r"|Exception|Throwable|Duration|Instant|Local(?:Date|Time|DateTime)|UUID"
)
_ASSERTION = re.compile(rb"\b(?:assert|verify|check|fail)\w*\b")
_MAX_ASSERTION_COUNT = 2
_STUBBING_METHODS = ("when", "given", "expect")
_MAX_EXCEPTION_COUNT, _MAX_NAME_LENGTH = 3, 200


def is_run_by_framework(body: Body) -> bool:
    """Whether `body` is a test method, or a setup or teardown method."""
    name, annotations = body.site.name, get_annotation_names(body.site)
    is_hook = name in ("setUp", "tearDown") or not annotations.isdisjoint(_LIFECYCLE_TEXTS)
    is_test = is_test_method(name, annotations, match_name=not body.method.parameters)
    return (is_hook or is_test) and _uses_framework(body)


def describe_lifecycle_hook(body: Body) -> str | None:
    """Describes when the framework runs a setup or teardown method."""
    hooks = get_annotation_names(body.site) & _LIFECYCLE_TEXTS.keys()
    # TestNG's arguments can narrow the tests down, and AspectJ's `@Before` always has one.
    is_plain = all(
        modifier.type != "annotation" for modifier in get_modifier_nodes(body.site.member)
    )
    return (
        _LIFECYCLE_TEXTS[hooks.pop()]
        if len(hooks) == 1 and is_plain and _uses_framework(body)
        else None
    )


def describe_tested_method(body: Body) -> str | None:
    """Names the method of another class that a test both calls and is named after."""
    is_short = len(body.site.name) <= _MAX_NAME_LENGTH
    subject = _TEST_METHOD_NAME.fullmatch(body.site.name) if is_short and _is_test(body) else None
    if subject is None:
        return None
    words = _WORD_START.split(subject[1][0].lower() + subject[1][1:])
    if not any("".join(words).startswith(call.name) for call in body.scan.calls):
        return _describe_later_subject(body, [subject[1], *subject[2].split("_")[1:]])
    calls = _find_exercised_calls(body)
    called = {call.name for call in calls}
    if called.intersection(subject[2].split("_")):
        return None  # In `testUnix_toUri`, either part could be the subject.
    # The first word alone, as the `get` of `testGetLevel`, is too often some other call's name.
    for count in range(len(words), min(len(words), 2) - 1, -1):
        if (name := "".join(words[:count])) in called:
            rest = "".join(words[count:]) + subject[2].title()
            is_subject = any(_is_subject(body, call, rest) for call in calls if call.name == name)
            return f"tests `{name}`" if is_subject and not _names_class(body, name) else None
    return None


def describe_assertions(body: Body) -> str | None:
    """States the one or two assertions of a test, if they are unconditional and about calls."""
    count = len(_ASSERTION.findall(body.site.file.data, *body.block.byte_range))
    if not (0 < count <= _MAX_ASSERTION_COUNT and _is_test(body)):
        return None
    # Earlier statements can change a result, so the assertions must be the last statements.
    statements = body.statements[-count:]
    clauses = [
        clause
        for statement in statements
        if statement.type == "expression_statement"
        and (clause := _format_assertion(body, statement.children[0]))
    ]
    if len(clauses) != count or find_annotated_exceptions(body):
        return None
    return Template.ASSERTION.format(clauses=format_list(clauses, "and"))


def describe_expected_exceptions(body: Body) -> str | None:
    """Lists the exceptions that a test names in `assertThrows`, or in its annotation."""
    has_assertion = body.site.file.data.find(b"assertThrows", *body.block.byte_range) >= 0
    calls = body.calls if has_assertion else []
    asserted = (call for call in calls if call.name == "assertThrows" and not call.path)
    classes = _parse_class_literals(
        body.site.file.get_text(argument)
        for call in asserted
        for argument in get_arguments(call.node)[:1]
    )
    names = [
        f"`{exception}`"
        for exception in dict.fromkeys([*classes, *find_annotated_exceptions(body)])
    ]
    if not 0 < len(names) <= _MAX_EXCEPTION_COUNT:
        return None
    return f"asserts that {format_list(names, 'and')} {'are' if names[1:] else 'is'} thrown"


def find_annotated_exceptions(body: Body) -> list[str]:
    """Returns the exceptions that the `@Test` annotation requires the test to throw."""
    return _parse_class_literals(
        body.index.get_text(pair, "value")
        for annotation in get_modifier_nodes(body.site.member)
        if body.index.get_text(annotation, "name") == "Test"
        for pair in get_arguments(annotation)
        if body.index.get_text(pair, "key") in _EXPECTED_EXCEPTION_KEYS
    )


def describe_tested_class(site: Site) -> str | None:
    """Names the class that a test class is named after, and instantiates or calls."""
    subject = _TEST_CLASS_NAME.fullmatch(site.name)
    if not (subject and PLAIN_NAME.fullmatch(name := subject[1] or subject[2])):
        return None
    code = strip_comments(site.file.get_text(site.member))
    is_used = re.search(rf"\bnew\s+{name}\b|(?<![\w.\"]){name}\s*\.\s*[a-z]\w*\(", code)
    return f"tests `{name}`" if is_used and contains_test_method(code) else None


def describe_sole_expectation(body: Body) -> str | None:
    """Lists the expected exceptions of a test that has no other assertion."""
    text = describe_expected_exceptions(body)
    return None if text and body.has_call_named(_OTHER_ASSERTION) else text


def _describe_later_subject(body: Body, parts: list[str]) -> str | None:
    """Describes `testEmpty_read_atEnd`, if it calls `read` and is named after no other call."""
    group = parts[0][0].lower() + parts[0][1:]
    # Without the prefix, the underscores separate the words of a sentence.
    if not body.site.name.startswith("test") or _INSPECTION_METHOD.fullmatch(group):
        return None
    if {call.name for call in body.scan.calls}.isdisjoint(parts[1:2]):
        return None
    calls = [call for call in _find_exercised_calls(body) if call.name in parts[1:]]
    is_sole = {call.name for call in calls} == {parts[1]}
    is_subject = is_sole and any(_is_subject(body, call, "") for call in calls)
    return f"tests `{parts[1]}`" if is_subject else None


def _format_assertion(body: Body, call: Node) -> str | None:
    """Returns an assertion about the result of a call as a clause."""
    name, operands = body.index.get_text(call, "name"), get_arguments(call)
    receiver = call.child_by_field_name("object")
    is_fluent = body.index.get_text(receiver, "name") == "assertThat"
    if receiver and is_fluent:
        operands = get_arguments(receiver) + operands
    elif body.scope.find_methods(name) or (receiver and receiver.type == "method_invocation"):
        return None
    if len(operands) == 2 and name in ("assertEquals", "isEqualTo"):
        # JUnit takes the expected value first, and TestNG takes it last.
        operands.sort(key=lambda operand: operand.type != "method_invocation")
    if not operands or operands[0].type != "method_invocation":
        return None
    match name, [format_code(body, operand) for operand in operands]:
        case "assertEquals" | "isEqualTo", [str(actual), str(expected)]:
            return f"{actual} {'equals' if expected[0] == '`' else 'is'} {expected}"
        case "assertTrue" | "isTrue" | "assertFalse" | "isFalse", [_]:
            return format_clause(body, operands[0], is_negated=name.endswith("False"))
        case "assertNull" | "isNull" | "assertNotNull" | "isNotNull", [str(actual)]:
            return f"{actual} is {'not ' * ('Not' in name)}null"
    return None


def _parse_class_literals(literals: Iterable[str]) -> list[str]:
    class_names = (
        literal.removesuffix(".class") for literal in literals if literal.endswith(".class")
    )
    return list(filter(PLAIN_NAME.fullmatch, class_names))


def _find_exercised_calls(body: Body) -> list[Call]:
    """Returns the test's calls on other objects, except assertions and mock stubs."""
    stubs = (call for call in body.calls if call.name in _STUBBING_METHODS)
    stubbed = {argument for call in stubs for argument in get_arguments(call.node)}
    return [call for call in body.calls if call.node not in stubbed and _is_exercised(body, call)]


def _is_exercised(body: Body, call: Call) -> bool:
    is_framework_call = _FRAMEWORK_CALL.match(body.site.file.data, *call.node.byte_range)
    return call.receiver is not None and not is_framework_call


def _is_subject(body: Body, call: Call, rest_of_name: str) -> bool:
    """Whether `call` does more than build an input, or inspect the result of another call."""
    if call.receiver is None or _is_jdk_object(body, call.receiver):
        return False
    if call.receiver.kind is not ValueKind.CALL:
        return True
    # In `cart.total().toString()`, unlike `name("a").toString()`, the first call is under test.
    is_chained = call.node.children[0].type == "method_invocation"
    owner, *arguments = call.receiver.operands
    is_factory = arguments and (owner == THIS or (owner.name[:1].isupper() and not owner.type.name))
    if is_chained and _INSPECTION_METHOD.fullmatch(call.name) and not is_factory:
        return False
    return not _has_words(rest_of_name, call.receiver.name.removeprefix("get"))


def _is_jdk_object(body: Body, receiver: Value) -> bool:
    """Whether `receiver` is a JDK value class, or is declared as one."""
    is_named = receiver.kind is ValueKind.NEW or not receiver.type.name
    name = receiver.name if is_named else receiver.type.name
    declared = body.index.resolve_type_name(name)
    return (
        declared.is_container
        or declared.is_immutable
        or (not declared.is_shadowed and _JDK_CLASS.fullmatch(name) is not None)
    )


def _names_class(body: Body, name: str) -> bool:
    """Whether the test declares a variable of the class that the factory `name` is named after."""
    declaration = rf"\b{re.escape(name[0].upper() + name[1:])}\s+\w+\s*="
    return re.search(declaration, body.site.file.get_text(body.block)) is not None


def _has_words(text: str, name: str) -> bool:
    """Whether the camel-case `text` has the words of the method name `name`."""
    return bool(name and re.search(f"{re.escape(name[0].upper() + name[1:])}(?![a-z])", text))


def _is_test(body: Body) -> bool:
    annotations, match_name = get_annotation_names(body.site), not body.method.parameters
    return is_test_method(body.site.name, annotations, match_name=match_name) and _uses_framework(
        body
    )


def _uses_framework(body: Body) -> bool:
    return any(
        name.removeprefix("static ").startswith(_FRAMEWORK_PACKAGES) for name in body.index.imports
    )
