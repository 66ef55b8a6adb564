"""The authors' descriptions of fields and parameters reach the declarations that use them."""

import pytest

from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.carried_texts import TextCarrier
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java

DEPTH = "the distance from the rim to the surface"
FIELD = "/** The distance from the rim to the surface. */\nprivate int depth;\n"
DELEGATE = """/**
 * Fills.
 * @param amount the litres taken from the reservoir. More words.
 * @param rate the litres pumped each second; may be zero
 * @param valve the outlet that limits rate
 */
void fill(int amount, int rate, Valve valve) { start(); }
"""
AMOUNT = "the litres taken from the reservoir"


def find_texts(members):
    """Returns the carried summary and tag texts of the last of `members`."""
    file = parse_java(f"class Tank {{\n{members}\n}}".encode())
    summary, tags = TextCarrier(TypeResolver(file)).find_texts(list(find_declarations(file))[-1])
    return summary, {tag.subject or tag.name: text for tag, text in tags.items()}


@pytest.mark.parametrize(
    ("member", "summary", "tags"),
    [
        ("int getDepth() { return depth; }", f"returns {DEPTH}", {"return": DEPTH}),
        ("void setDepth(int d) { this.depth = d; }", f"sets {DEPTH}", {"d": DEPTH}),
        ("void setDepth(int d) { if (d != depth) depth = d; }", f"sets {DEPTH}", {"d": DEPTH}),
        ("Tank(int depth, int width) { this.depth = depth; }", None, {"depth": DEPTH}),
        ("Tank(int a, int b) { depth = a; }\nTank(int c) { this(c, 0); }", None, {"c": DEPTH}),
        ("int getDepth() { return depth + 1; }", None, {}),
        ("int getDepth() { return depth++; }", None, {}),
        ("int getDepth(int depth) { return depth; }", None, {}),
        ("void setDepth(int d) { depth = d * 2; }", None, {}),
        ("void setDepth(int depth) { depth = depth; }", None, {}),
        ("void observe(int d) { if (d > depth) depth = d; }", None, {}),
        ("Tank(int d) { d += 1; depth = d; }", None, {}),
    ],
)
def test_field_describes_its_accessors_and_constructor_parameter(member, summary, tags):
    assert find_texts(FIELD + member) == (summary, tags)


@pytest.mark.parametrize(
    ("member", "tags"),
    [
        ("void fill(int n) { fill(n, 1, null); }", {"n": AMOUNT}),
        ("void top(int amount) { fill(amount, 1, null); }", {"amount": AMOUNT}),
        ("void fill(int a, int b) { fill(b, a + 1, null); }", {"b": AMOUNT}),
        ("void fill(long rate) { fill(1, (int) rate, null); }", {}),
        ("void fill(int n) { n--; fill(n, 1, null); }", {}),
        ("void fill(int n) { fill(n, n, null); }", {}),
        ("void top(int n) { fill(n, 1, null); }", {}),
        ("void drain(int amount) { fill(amount, 1, null); stop(); }", {}),
        # The text names a parameter that this overload lacks.
        ("void fill(Valve valve) { fill(1, 1, valve); }", {}),
        ("void run(int rate) { fill(1, rate, null); }", {"rate": "the litres pumped each second"}),
    ],
)
def test_delegate_describes_the_parameters_passed_unchanged(member, tags):
    assert find_texts(DELEGATE + member) == (None, tags)


@pytest.mark.parametrize(
    ("comment", "field_type", "expected"),
    [
        (
            "/** Holds the litres left\n * after {@link #drain()}. */",
            "int",
            "the litres left after drain",
        ),
        ("/// The litres left after [Pump] stops.", "int", "the litres left after Pump stops"),
        ("/** Maximum litres pumped daily */", "int", "the maximum litres pumped daily"),
        ("/** The level in <b>pixels</b> */", "int", "the level in pixels"),
        ("/** True if the lid leaks, false otherwise. */", "boolean", "whether the lid leaks"),
        ("/** Flag indicating if the lid leaks. */", "boolean", "whether the lid leaks"),
        ("/** Whether the lid leaks. */", "Sensor", None),
        ("/** The current level of this tank. */", "int", None),
        ("/** Used to repaint the gauge quickly. */", "int", None),
        ("/** The pump reads this before starting. */", "int", None),
        ("/** The gauge is repainted nightly. */", "int", None),
        ('/** The admin password, "hunter2" at first. */', "String", None),
        ("/** The admin PIN, 48151623 at first. */", "int", None),
        ("/** The litres that we pumped. TODO remove */", "int", None),
        ("/** The litres pumped, at most {@value #MAX}. */", "int", None),
        ("/** The Füllstand über Grund. */", "int", None),
    ],
)
def test_field_comment_is_read_as_a_phrase(comment, field_type, expected):
    members = f"{comment}\n{field_type} level;\n{field_type} getLevel() {{ return level; }}"
    assert find_texts(members)[1].get("return") == expected


def test_record_component_describes_its_accessor():
    source = b"""/** @param depth the distance from the rim to the surface */
        record Tank(int depth) { public int depth() { return depth; } }"""
    file = parse_java(source)
    accessor = list(find_declarations(file))[-1]
    assert TextCarrier(TypeResolver(file)).find_texts(accessor).summary == f"returns {DEPTH}"


def test_long_and_cyclic_chains_end():
    links = "".join(f"void m{i + 1}(int depth) {{ m{i}(depth); }}\n" for i in range(1100))
    first = "void setDepth(int d) { depth = d; }\nvoid m0(int depth) { setDepth(depth); }\n"
    assert find_texts(
        FIELD + first.replace("int d) { depth = d", "int depth) { this.depth = depth") + links
    ) == (None, {"depth": DEPTH})
    assert find_texts("void a(int n) { b(n); }\nvoid b(int n) { a(n); }") == (None, {})


def test_superclass_in_another_file_describes_a_constructor(glossator, tmp_path):
    (tmp_path / "Base.java").write_text(
        f"class Base {{\n{FIELD}Base(int depth) {{ this.depth = depth; }}\n}}"
    )
    path = tmp_path / "Tank.java"
    path.write_text("public class Tank extends Base {\npublic Tank(int depth) { super(depth); }\n}")
    [result] = glossator.annotate_files(path, informative=True)
    [comment] = result.annotation.comments
    assert f"@param depth {DEPTH}" in comment.text
    assert comment.informative
