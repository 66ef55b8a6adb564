"""Facts that are withheld because they would mislead, each beside a similar one that is stated."""

import pytest

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.facts import list_facts


def format_facts(members, imports=""):
    """All facts of the first of `members`, joined by semicolons."""
    source = f"import java.io.*; import java.util.*; {imports} public class Tank {{ {members} }}"
    source = source.replace("THROW", "throw new IllegalArgumentException();")
    _, site, *_ = find_declarations(parse_java(source.encode()))
    return "; ".join(fact.text for fact in list_facts(site))


@pytest.mark.parametrize(
    ("arguments", "condition", "expected"),
    [
        ("a, Limits.MAX", "y <= 0", None),
        ("a, Limits.MAX + 1", "y <= 0", None),
        ("a, 1", "x == Long.MIN_VALUE || y == Long.MIN_VALUE", "if `a` is `Long.MIN_VALUE`"),
        ("a, Limits.MAX", "y == Limits.MIN && x < 0", None),
        ("a, Limits.MAX", "x > y", "if `a` is greater than `Limits.MAX`"),
    ],
)
def test_condition_does_not_compare_constants(arguments, condition, expected):
    facts = format_facts(
        f"void fill(long a) {{ check({arguments}); }}"
        f"private static void check(long x, long y) {{ if ({condition}) THROW }}"
    )
    assert [x for x in facts.split("; ") if x.startswith("if ")] == [expected] * bool(expected)


@pytest.mark.parametrize("annotation", ["@Test", "@Before", "@AfterClass", ""])
@pytest.mark.parametrize(
    ("statement", "effect"),
    [
        ("builder.start();", "starts a process"),
        ("launch();", "starts a process"),
        ("try { run(); } catch (IllegalStateException e) { }", "catches and ignores"),
    ],
)
def test_effects_of_tests_and_hooks_are_omitted(annotation, statement, effect):
    facts = format_facts(
        f"{annotation} public void fill() {{ {statement} }} ProcessBuilder builder;"
        "private void launch() { builder.start(); }",
        "import org.junit.*;",
    )
    assert (effect in facts) == (not annotation)


def test_call_on_a_possible_mock_has_no_effect():
    member = "void stub(ProcessBuilder builder) { when(builder.start()).thenReturn(null); }"
    assert "process" in format_facts(member)
    assert "process" not in format_facts(member, "import static org.mockito.Mockito.when;")


@pytest.mark.parametrize(
    ("statements", "omitted"),
    [
        ("try { run(); fail(); } catch (IllegalStateException e) { }", "catches and ignores"),
        ("url.openStream();", "connection"),
        ("file.list(); new RandomAccessFile(file, mode).write(1);", "directory"),
    ],
)
def test_ambiguous_effect_is_omitted(statements, omitted):
    member = f"void fill(URL url, File file) {{ {statements} }}"
    assert omitted not in format_facts(member, "import java.net.URL;")


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("private Tank() { button.onClick(() -> quit()); }", False),
        ("private Tank() { button.onClick(this::quit); }", False),
        ("private Tank() { init(); } void init() { button.onClick(() -> quit()); }", False),
        ("private Tank() { if (isBroken) quit(); }", True),
    ],
)
def test_exit_in_deferred_code_is_omitted(members, expected):
    facts = format_facts(
        f"static Tank create() {{ return new Tank(); }} {members} boolean isBroken;"
        "private void quit() { System.exit(0); }"
    )
    assert ("may exit the JVM" in facts) == expected


@pytest.mark.parametrize(("argument", "adjective"), [('"key"', "fixed"), ('a + "x"', "computed")])
def test_string_literal_is_not_a_computed_value(argument, adjective):
    facts = format_facts(
        f"public void fill(int a) {{ fill(a, true, {argument}); }}"
        "public void fill(int a, boolean fast, String key) { run(a, fast, key); }"
    )
    assert f"a {adjective} value for `key`" in facts


@pytest.mark.parametrize(("name", "expected"), [("lockedFor", False), ("lockOwner", True)])
def test_field_name_is_worded_only_as_a_noun_phrase(name, expected):
    facts = format_facts(
        f"public void fill(Object a) {{ if ({name} != a) THROW }} private Object {name};"
    )
    assert ("the lock" in facts) == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("if (!isBlank(label)) THROW", False),
        ("checkState(label == null); label = other;", False),
        ("if (label != null) print(this.label);", True),
    ],
)
def test_method_that_only_tests_a_field_is_not_its_user(statement, expected):
    facts = format_facts(
        "void rename(String label) { this.label = label; } private String label;"
        f"public void run() {{ {statement} }}"
    )
    assert ("used by `#run()`" in facts) == expected


@pytest.mark.parametrize(("type_name", "expected"), [("int", False), ("Integer", True)])
def test_primitive_parameter_has_no_note_on_null(type_name, expected):
    facts = format_facts(
        f"Tank({type_name} id) {{ this(id, null); }} int id;"
        "Tank(Integer id, String name) { this.id = id; }"
    )
    assert ("must not be null" in facts) == expected
