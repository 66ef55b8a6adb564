import re
from itertools import product

import pytest
from condition_parser import is_case, parse_cases
from fact_texts import format_fact
from hypothesis import given
from hypothesis import strategies as st

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.facts import select_facts
from glossator.rules.templates import Position

IMPORTS = "import java.util.*; import static com.google.common.base.Preconditions.checkArgument;"
THROW = "throw new IllegalArgumentException();"


def list_facts(members, imports=IMPORTS):
    """The remarks and the tag texts of the first member."""
    _, site, *_ = find_declarations(parse_java(f"{imports} class Tank {{ {members} }}".encode()))
    facts = [fact for fact in select_facts(site) if fact.position is not Position.NOTE]
    return list(map(format_fact, sorted(facts, key=lambda fact: bool(fact.tag))))


@pytest.mark.parametrize(
    ("condition", "condition_text"),
    [
        ("a < 0", "`a` is negative"),
        ("0 >= a", "`a` is zero or negative"),
        ("!(a >= 1 && b >= 1)", "`a` or `b` is less than 1"),
        ("s == null || s.isEmpty()", "`s` is null or empty"),
        ("s.length() == 0 || a > b", "`s` is empty, or `a` is greater than `b`"),
        ("a >= s.length()", "`a` is at least the length of `s`"),
        ("a != 1 || a < 0", "`a` is not 1"),
        ("a < 0 || a > 86400", "`a` is negative, among other cases"),
        ("a < 0 || closed", "`a` is negative, among other cases"),
        ("a < 0 && b < 0", "`a` is negative and `b` is negative"),
        ("a == 4711", None),
        ("a == 010", None),
        ('s.equals("swordfish")', None),
        ("!s.isEmpty()", "`s` is not empty"),
        ("level < 0", None),
        ("--a < 0 || a == 1", None),
    ],
)
def test_guard_becomes_throws_tag(condition, condition_text):
    facts = list_facts(
        f"void fill(int a, int b, String s) {{ if ({condition}) {{ {THROW} }} go(); }}"
    )
    assert facts == ([f"IllegalArgumentException if {condition_text}"] if condition_text else [])


@pytest.mark.parametrize(
    "before", ["a = next(a);", "if (ready) return;", "if (a < 9) list.clear();", "level = a++;"]
)
def test_guard_after_assignment_or_return_gives_no_fact(before):
    assert list_facts(f"void fill(int a, int b) {{ {before} if (a < 0) {THROW} }}") == []


def test_library_checks_count_only_where_they_are_imported():
    code = "Tank(P in, int n) { super(); p = Objects.requireNonNull(in); checkArgument(n > 0); }"
    assert list_facts(code) == [
        "NullPointerException if `in` is null",
        "IllegalArgumentException if `n` is zero or negative",
    ]
    assert list_facts(code, "import plumbing.Objects;") == []


GETTER = "int getLevel() { return level; }"
SETTER = "void setLevel(int n) { this.level = n; }"
EXCEPTION_NAME = "IllegalArgumentException"
PARTIAL_CONDITION = "if `n` is negative, among other cases"
FAST_OVERLOAD = "calls `#fill(int, boolean)` with true for `fast`"
OVERLOAD = "void fill(int litres, boolean fast) { go(); }"


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("Tank fill() { go(); /* return */ return this; }", "return this object, for chaining"),
        ("Tank fill() { if (full) return spare; return this; }", None),
        ("void drain() {}", "this implementation does nothing"),
        ("Tank() {}", None),
        ("abstract void drain();", None),
        ("boolean leaks() { return false; }", "this implementation always returns false"),
        ("int pin() { return 4711; }", None),
        ("void drain(Pipe to) { if (to == null) return; go(); }", "does nothing if `to` is null"),
        ("int size(int n) { if (n < 0) return level; return n; }", None),
        (
            "void drain() { throw new UnsupportedOperationException(); }",
            "UnsupportedOperationException always, in this implementation",
        ),
        (
            "void drain(int n) throws Leak { if (n < 0) throw new Leak(); }",
            "Leak if `n` is negative",
        ),
        (
            "void drain(int n) throws Leak { if (n < 0) throw new Leak(); go(); }",
            f"Leak {PARTIAL_CONDITION}",
        ),
        ("void drain(int n) { if (n < 0) throw new Leak(); }", None),
        (
            "Set<P> all() { return Collections.unmodifiableSet(p); }",
            "the result cannot be modified",
        ),
        ("int[] all() { return levels.clone(); }", "the result is a copy"),
        ("List<P> getPipes() { return new ArrayList<>(pipes); }", "the result is a copy"),
        ("List<P> getPipes() { return new ArrayList<>(count); }", None),
        ("List<P> get() { return new ArrayList<>(); }", None),
        ("List<P> getRoom(int room) { return new ArrayList<>(room); }", None),
        (
            f"void fill(int n) {{ fill(n, true); }} {OVERLOAD}",
            FAST_OVERLOAD,
        ),
        (f"void fill(int n) {{ fill(n, true); }} private {OVERLOAD}", None),
        (f"void fill(int n) {{ spare.fill(n, true); }} {OVERLOAD}", None),
        (
            f"void fill(int n) {{ fill(n, true); }} {OVERLOAD} void fill(int a, Object b) {{}}",
            FAST_OVERLOAD,
        ),
        ("Tank() { this(5); } Tank(int litres) {}", "calls `#Tank(int)` with 5 for `litres`"),
        (f"{SETTER} private int level = 3;", "the default is 3"),
        (f"int getLevel() {{ return level; }} {SETTER} private int level = 3;", "the default is 3"),
        (f"{SETTER} private int level = 3; Tank() {{ level = 4; }}", "the default is 4"),
        (f"{SETTER} private int level = 3; Tank() {{ setLevel(4); }}", None),
        (f"{SETTER} @Inject private int level = 3;", None),
        (f"{SETTER} protected int level = 3;", None),
        (f"{SETTER} private int level = 4711;", None),
        (f"{GETTER} private int level = 3; Tank(int n) {{ level = n; log.setLevel(n); }}", None),
        (
            f"{GETTER} private int level = 3; Tank() {{ level = 4; }} void setLevel(int n) {{}}",
            None,
        ),
    ],
)
def test_fact_requires_proof(members, expected):
    assert list_facts(members) == ([expected] if expected else [])


GUARD_TEMPLATE = f"boolean shut; void fill(int n) {{ if (%s) {THROW} go(); }}"
LAZY_TEMPLATE = "P pump; P getPump() { if (%s) { pump = new P(); } return pump; }"
TRY_TEMPLATE = "int read() { try { return go(); } catch (%s e) { %s } }"
SETTER_TEMPLATE = "int level; void setLevel(int n) { %s }"


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (GUARD_TEMPLATE % "shut", "IllegalArgumentException if `shut` is true"),
        (GUARD_TEMPLATE % "!isOpen()", "IllegalArgumentException if `isOpen()` is false"),
        (
            GUARD_TEMPLATE % "n > Tanks.MOST",
            "IllegalArgumentException if `n` is greater than `Tanks.MOST`",
        ),
        (GUARD_TEMPLATE % "drain()", None),
        (
            f"void f(int n) {{ if (n < 0) {THROW} go(n); if (n > 9) {THROW} }}",
            f"{EXCEPTION_NAME} {PARTIAL_CONDITION}",
        ),
        (
            f"void f(float n) {{ if (!(n >= 0)) {THROW} go(); }}",
            f"{EXCEPTION_NAME} {PARTIAL_CONDITION}",
        ),
        (f"int left; void take(int n) {{ left -= n; if (left < 0) {THROW} }}", None),
        ('void f() { throw new a.@B("swordfish") OwnError(); }', None),
        ("Tank self() { return this; }", "return this object"),
        ("@Async void fill() { pour(1); }", None),
        ("Tank() { this(Locale.getDefault()); }", "equivalent to `this(Locale.getDefault())`"),
        (
            LAZY_TEMPLATE % "pump == null" + " void reset() { pump = null; }",
            "the result is made when needed, and kept until it is reset",
        ),
        (LAZY_TEMPLATE % "pump == null" + " void use(P p) { pump = p; }", None),
        (GUARD_TEMPLATE % "spare.isOpen()", None),
        (
            f"int n; void fill(int n) {{ if (this.n < 0) {THROW} go(n); }}",
            f"{EXCEPTION_NAME} if `this.n` is negative",
        ),
        (
            "P pump; void stop() { if (pump != null) pump.stop(); }",
            "does nothing if `pump` is null",
        ),
        ("P pump; void stop() { if (pump != null) pump.stop(); else go(); }", None),
        ("P pump; void stop() { if (wait(1) && pump != null) pump.stop(); }", None),
        (LAZY_TEMPLATE % "pump == null", "the result is made when first needed, and then kept"),
        (LAZY_TEMPLATE % "spare == null", None),
        (TRY_TEMPLATE % ("Leak | a.Jam", "return -1;"), "returns -1 if it catches `Leak` or `Jam`"),
        (TRY_TEMPLATE % ("Leak", "rethrow(e); return -1;"), None),
        (TRY_TEMPLATE % ("Leak", "throw new Error(e);"), "Error in place of a caught `Leak`"),
        (TRY_TEMPLATE % ("Leak", "if (slow) return 0; throw new Error(e);"), None),
        (
            SETTER_TEMPLATE % "level = n; redraw(); this.tell(n);",
            "it also calls `redraw` and `tell`",
        ),
        (
            SETTER_TEMPLATE % "if (n != level) { level = n; redraw(); }",
            "if the value changes, it also calls `redraw`",
        ),
        (SETTER_TEMPLATE % "level = n; if (shown) redraw();", None),
        ("void fill(byte[] b) { pour(b, 0, b.length); }", "equivalent to `pour(b, 0, b.length)`"),
        ("int half() { return Maths.cut(size(), TWO); }", "equivalent to `Maths.cut(size(), TWO)`"),
        ('void fill() { pour("swordfish"); }', None),
        ("void fill() { pour(4711); }", None),
        ("void fill() { pour(1); } private void pour(int n) {}", None),
        ("synchronized void fill() { pour(1); }", "holds this object's lock while it runs"),
        ("void fill(Runnable job) { job.run(); }", None),
        ("Pump<P> pump; void fill(int n) { pump.run(n); }", "delegates to `Pump.run`"),
        ("Pump pump; void fill(int n) { pump.run(n + 1); }", None),
        ("Pump pump; void fill(Motor pump) { pump.run(pump); }", None),
        (
            "void jams() { assertThrows(Jam.class, () -> go()); }",
            "asserts that `Jam` is thrown",
        ),
        ("@Test(expected = Jam.class) void jams() { a.go(); }", "asserts that `Jam` is thrown"),
    ],
)
def test_state_exception_and_call_facts_require_proof(members, expected):
    fields, code = re.fullmatch(r"((?:[\w<>]+ \w+; )?)(.*)", members).groups()
    assert list_facts(f"{code} {fields}") == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("class T { private T() {} public static T of() {} }", "use `#of` to get one"),
        ("class T { T(int n) {} private T() {} public static T of() {} }", None),
        ("@Builder class T { private T() {} public static T of() {} }", None),
        ("class T { private T() {} public static T[] all() {} }", None),
        ("class T { private T() {} public static T of() {} static B builder() {} }", None),
        ("class T { private T() {} public static T merge(T a, T b) {} }", None),
        ("class T { private T() {} public static T of() {} public static T ONE; }", None),
        ("final class T { final int n; final String s; static int k; }", "instances are immutable"),
        ("class T { final int n; }", None),
        ("final class T extends U { final int n; }", None),
        ("final class T { final int n, m[]; }", None),
        ("final class T { final int n; int hash; }", None),
        ("final class T { final List<String> names; }", None),
    ],
)
def test_class_remark_names_factories_or_immutability(source, expected):
    facts = select_facts(next(find_declarations(parse_java(source.encode()))))
    assert [fact.text for fact in facts] == [expected] * bool(expected)


def test_equivalent_call_is_not_less_visible_than_caller():
    source = b"public class T { public void fill() { pour(1); } void pour(int... n) {} }"
    assert select_facts(list(find_declarations(parse_java(source)))[1]) == []


def test_very_long_condition_gives_no_fact():
    condition = " || ".join(["a < 0"] * 5000)
    assert list_facts(f"void fill(int a) {{ if ({condition}) {THROW} }}") == []


_OPERANDS = st.sampled_from(["a", "b", "0", "1", "-1"])
_COMPARISONS = st.tuples(_OPERANDS, st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), _OPERANDS)
_CONDITIONS = st.recursive(
    _COMPARISONS.map(" ".join),
    lambda inner: (
        inner.map("!({})".format)
        | st.tuples(inner, st.sampled_from(["||", "&&"]), inner).map(lambda x: f"({' '.join(x)})")
    ),
    max_leaves=4,
)


@given(_CONDITIONS)
def test_condition_text_is_equivalent_to_condition(condition):
    python_condition = condition.replace("||", "or").replace("&&", "and").replace("!(", "not (")
    for text in list_facts(f"void fill(int a, int b) {{ if ({condition}) {THROW} }}"):
        if text.endswith("always, in this implementation"):
            assert all(
                eval(python_condition, {}, {"a": a, "b": b})
                for a, b in product(range(-2, 3), repeat=2)
            )
            continue
        condition_text, is_partial, _ = text.partition(" if ")[2].partition(", among other cases")
        for a, b in product(range(-2, 3), repeat=2):
            values = {"a": a, "b": b}
            claimed = any(is_case(*case, values) for case in parse_cases(condition_text))
            actual = eval(python_condition, {}, values)
            assert claimed == actual or (is_partial and actual)
