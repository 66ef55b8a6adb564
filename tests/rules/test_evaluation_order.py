"""Facts that depend on evaluation order, or on other code in the same file."""

import pytest
from fact_texts import format_fact, is_contract

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.facts import infer_rule_summary, select_facts

MEMBERS = """
    int level; double depth; boolean closed; String name; byte[] key; List<String> items;
    private static void invalid() { throw new IllegalArgumentException(); }
    private static void quit() { System.exit(1); }
    void complain() { invalid(); }
    private void copyItems() { items = new ArrayList<>(items); }
    private void redraw() { canvas.clear(); }
"""
THROW = "throw new IllegalArgumentException();"


def list_facts(member, members=MEMBERS):
    """The facts of `member`, with `IllegalArgumentException` shortened to `IAE`."""
    source = f"import java.util.*; class Tank {{ {member.replace('THROW', THROW)} {members} }}"
    _, site, *_ = find_declarations(parse_java(source.encode()))
    facts = sorted(filter(is_contract, select_facts(site)), key=lambda fact: bool(fact.tag))
    return [format_fact(fact).replace("IllegalArgumentException", "IAE") for fact in facts]


def list_throws(statements):
    facts = list_facts(f"void fill(int a, int b, String s, Integer w) {{ {statements} }}")
    return [fact.removeprefix("IAE ") for fact in facts if fact.startswith("IAE ")]


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("if (s.length() == 0 || s == null) THROW", "if `s` is empty"),
        ("if (w < 0 || w == null) THROW", "if `w` is negative"),
        ("name = s.trim(); if (s == null) THROW", None),
        ("level = w; if (w == null) THROW", None),
        ('if (s.startsWith("x") || s == null) THROW', None),
        ("if (s == null) throw new IllegalArgumentException(s.trim());", None),
        ("key = new byte[a]; if (a < 0) THROW", None),
        ("level = b / a; if (a == 0) THROW", None),
        ("level = Integer.parseInt(s); if (s.isEmpty()) THROW", None),
        ("level = a; if (level < 0) THROW", "if `a` is negative"),
        ("a = b; if (a < 0) THROW", "if `b` is negative"),
        ("level = a + 1; if (level < 0) THROW", "if `a` plus 1 is negative"),
        ("spare.level = a; if (level < 0) THROW", None),
        ("copyItems(); if (items.isEmpty()) THROW", None),
        ("if (items.remove(s) || items.isEmpty()) THROW", None),
        ("boolean isLow = a < 0; a = 1; if (isLow) THROW", "if `a` is negative"),
        ("if (a < 5) throw new IllegalStateException(); if (a < 0) THROW", None),
        ("if (a > 5) throw new IllegalStateException(); if (a > 0) THROW", None),
        ("if (a > 5) throw new IllegalStateException(); if (a < 0) THROW", "if `a` is negative"),
        ("if (s == null) return; if (s.isEmpty()) THROW", "if `s` is empty"),
        ("if (closed) quit(); if (a < 0) THROW", "if `closed` is false and `a` is negative"),
        ("if (a < 0) { quit(); THROW }", None),
        ("if (a >= 0) level = a; else THROW", "if `a` is negative"),
        ("if (a < 0) invalid();", "if `a` is negative"),
        (
            "if (a < 0) THROW items.forEach(x -> { THROW });",
            "if `a` is negative, among other cases",
        ),
        (
            "if (a < 0) THROW items.forEach(this::visit); } void visit(String x) { THROW",
            "if `a` is negative, among other cases",
        ),
        ("if (a < 0) THROW if (b < 0) complain();", "if `a` is negative, among other cases"),
        (
            "if (a < 0) THROW if (b < 0) throw new NumberFormatException();",
            "if `a` is negative, among other cases",
        ),
        ("try { if (a < 0) THROW } catch (RuntimeException e) { }", None),
        ("try { if (a < 0) THROW } finally { if (closed) return; }", None),
        ("try { if (a < 0) THROW } finally { level++; }", "if `a` is negative"),
        ("for (String x : items) { if (a < 0) THROW }", None),
        ("while (b > 0) { a++; b--; } if (a < 0) THROW", None),
        ("switch (b) { case 1: return; } if (a < 0) THROW", None),
    ],
)
def test_throws_condition_follows_evaluation_order(statements, expected):
    assert list_throws(statements) == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("catches", "expected"),
    [
        (
            "catch (NoSuchFileException e) { } catch (IOException e) { THROW }",
            "`IOException` other than `NoSuchFileException`",
        ),
        (
            "catch (RuntimeException e) { throw e; } catch (Exception e) { THROW }",
            "`Exception` other than `RuntimeException`",
        ),
        ("catch (InterruptedException e) { } catch (IOException e) { THROW }", "`IOException`"),
        (
            "catch (EOFException e) { THROW } catch (IOException e) { THROW }",
            "`EOFException` or `IOException`",
        ),
        ("catch (IOException e) { invalid(); }", "`IOException`"),
        ("catch (IOException e) { if (closed) THROW }", None),
        ("catch (IOException e) { quit(); THROW }", None),
        ("catch (IOException e) { THROW } finally { return; }", None),
    ],
)
def test_wrapped_exception_excludes_earlier_catch_clauses(catches, expected):
    facts = list_throws(f"try {{ go(); }} {catches}")
    assert facts == ([f"in place of a caught {expected}"] if expected else [])


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("void f(String s) { if (!items.add(s) || closed) return; go(); }", []),
        ("void f() { if (level++ > 9 || closed) return; go(); }", []),
        (
            "void f() { if (isFull() || closed) return; go(); } "
            "boolean isFull() { return level++ > 9; }",
            [],
        ),
        (
            "void f(String s) { if (closed || !items.add(s)) return; go(); }",
            ["does nothing if `closed` is true, among other cases"],
        ),
        ("void f() { try { if (closed) return; go(); } finally { level++; } }", []),
        ("void f() { if (closed) { redraw(); return; } go(); }", []),
        (
            "void f() { if (depth > 0) level++; }",
            ["does nothing if `depth` is zero or negative, among other cases"],
        ),
        ("void f() { if (level > 0) level++; }", ["does nothing if `level` is zero or negative"]),
        (
            "int f(String s) { if (s.isEmpty() || s == null) return 0; return go(); }",
            ["return 0 if `s` is empty"],
        ),
        (
            "int f() { try { return go(); } catch (EOFException e) { throw e; } "
            "catch (IOException e) { return -1; } }",
            ["returns -1 if it catches `IOException` other than `EOFException`"],
        ),
        (
            "int f() { try { return go(); } catch (IOException e) { return -1; } "
            "finally { return 0; } }",
            [],
        ),
        ("Tank getRoot() { if (depth > level) complain(); return this; }", ["return this object"]),
        ("Tank() { redraw(); }", []),
        ("Tank() { if (level < 0) THROW }", []),
    ],
)
def test_early_exit_has_no_earlier_side_effect(member, expected):
    assert list_facts(member) == expected


@pytest.mark.parametrize(
    ("statements", "is_nullable"),
    [
        ("if (w == null) invalid(); else level = w;", False),
        ("if (w == null) complain(); else level = w;", False),
        ("if (w == null) quit(); else level = w;", False),
        ("if (w == null) Problems.report(); else level = w;", False),
        ("if (w == null || w < 0) Problems.report(); else level = w;", False),
        ("level = w != null ? w : null;", False),
        ("Integer copy = w == null ? null : w; level = copy + 1;", False),
        ("level = unbox(w != null ? w : null); } private int unbox(Integer n) { return n;", False),
        ("if (w != null) level = w; later(() -> w.hashCode());", False),
        ("level = w; if (w == null) redraw();", False),
        ("assert w != null; if (w != null) level = w;", False),
        ("level = w != null ? w : 0;", True),
        ("if (w == null) return; level = w;", True),
        ("if (w == null) copyItems(); else level = w;", True),
        ("if (w != null && w < 0) THROW", True),
        (
            "complainIfClosed(); if (w != null) level = w; } "
            "void complainIfClosed() { if (closed) THROW",
            True,
        ),
    ],
)
def test_nullable_parameter_reaches_no_failure(statements, is_nullable):
    facts = list_facts(f"void f(Integer w) {{ {statements} }}")
    assert bool({"w may be null", "w null is treated as 0"} & set(facts)) == is_nullable


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("items = list; copyItems();", None),
        ("items = list; if (closed) copyItems();", None),
        ("items = list; reset(); } void reset() { copyItems();", None),
        (
            "items = list; new Copier(this); } "
            "static class Copier { Copier(Tank t) { t.items = null; }",
            None,
        ),
        ("if (closed) return; items = list;", None),
        ("items = list; redraw();", "it is kept, not copied"),
        ("items = Objects.requireNonNull(list);", "it is kept, not copied"),
        ("items = list; items = null;", None),
        ("items = new ArrayList<>(list); register(list);", None),
        (
            "items = copy(list); "
            "} private List<String> copy(List<String> x) { return List.copyOf(x);",
            "it is copied",
        ),
    ],
)
def test_stored_parameter_is_the_final_value_of_the_field(statements, expected):
    facts = list_facts(f"Tank(List<String> list) {{ {statements} }}")
    assert [fact for fact in facts if fact.startswith("list ")] == [f"list {expected}"] * bool(
        expected
    )


ACCESSORS = "int getLimit() { return limit; } void setLimit(int n) { limit = n; }"
LOOKUP = "Route getRoute(String s) { return routes.get(s); }"
STRICT = (
    "static class Strict extends HashMap<String, Route> { public Route get(Object k) { THROW } }"
)


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("byte[] getKey() { return Arrays.copyOf(key, 4); }", None),
        ("byte[] getKey() { return Arrays.copyOf(key, key.length - 1); }", None),
        ("byte[] getKey() { return Arrays.copyOf(key, key.length); }", "the result is a copy"),
        (f"{ACCESSORS} private int limit = NEXT; private static int NEXT = 0;", None),
        (f"{ACCESSORS} private int limit = Tank.NEXT; static int NEXT = 0;", None),
        (
            f"{ACCESSORS} private int limit = MAX; private static final int MAX = 8;",
            "the default is 8",
        ),
        (
            f"{ACCESSORS} private int limit = MAX; public static final int MAX = 8;",
            "the default is `MAX`",
        ),
        (f"{ACCESSORS} private int limit = 3; class Inner {{ Inner() {{ limit = 4; }} }}", None),
        (f"{ACCESSORS} private int limit = 3; {{ (limit)++; }}", None),
        (
            f"{ACCESSORS} private int limit = 3; class Inner {{ int limit; "
            f"Inner() {{ limit = 4; }} }}",
            "the default is 3",
        ),
        (
            'String getName() { if (name == null) name = System.getenv("X"); return name; }',
            "a result that is not null is cached",
        ),
        (
            "String getName() { if (name == null) name = closed ? null : new String(); "
            "return name; }",
            None,
        ),
        (f"{LOOKUP} final Map<String, Route> routes = new Strict(); {STRICT}", None),
        (
            f"{LOOKUP} Map<String, Route> routes; Tank(Map<String, Route> m) {{ routes = m; "
            f"}} {STRICT}",
            None,
        ),
        (
            f"{LOOKUP} Map<String, Route> routes = new HashMap<>() {{ public Route "
            f"get(Object k) {{ THROW }} }};",
            None,
        ),
        (f"{LOOKUP} Map<String, Route> routes = LazyMap.decorate(new HashMap<>());", None),
        (
            f"{LOOKUP} HashMap<String, Route> routes = new HashMap<>(); class HashMap<K, V> {{ }}",
            "delegates to `HashMap.get`",
        ),
        (
            f"{LOOKUP} Map<String, Route> routes = new TreeMap<>(); {STRICT}",
            "return null if there is none",
        ),
        ("String find() { if (closed) return name; complain(); return null; }", None),
        (
            "void setName(String s) { if (Objects.equals(name, s)) return; name = s; redraw(); }",
            "if the value changes, it also calls `redraw`",
        ),
        (
            "void setName(String s) { if (!s.equals(name)) { name = s; redraw(); } }",
            "if the value changes, it also calls `redraw`",
        ),
        ("void setName(String s) { if (go(s)) return; name = s; redraw(); }", None),
        ("void setName(String s) { name = s; if (closed) return; redraw(); }", None),
        (
            "void move(int x) { move(x * 2, false); } void move(int x, boolean fast) { }",
            "delegates to `#move(int, boolean)`",
        ),
        (
            "void move(int x, int y) { move(y, x, true); } "
            "void move(int x, int y, boolean fast) { }",
            "equivalent to `move(y, x, true)`",
        ),
        (
            "void move(int x) { move(x, level + 1, true); } "
            "void move(int x, int y, boolean fast) { }",
            "calls `#move(int, int, boolean)` with true for `fast` and a computed value for `y`",
        ),
    ],
)
def test_accessor_fact_accounts_for_the_whole_file(member, expected):
    facts = [
        fact for fact in list_facts(member) if not fact.startswith(("IAE", "equivalent to `Arr"))
    ]
    assert facts == ([expected] if expected else [])


@pytest.mark.parametrize("statement", ["config.timeout = 60;", "config.setTimeout(60);"])
def test_default_accounts_for_the_outer_class(statement):
    config = """static class Config { private int timeout = 30;
        int getTimeout() { return timeout; } void setTimeout(int n) { timeout = n; } }"""
    for code, expected in ((statement, None), ("", "the default is 30")):
        file = parse_java(
            f"class Client {{ {config} Config config; Client() {{ {code} }} }}".encode()
        )
        [getter] = (
            declaration
            for declaration in find_declarations(file)
            if declaration.name == "getTimeout"
        )
        assert [fact.text for fact in select_facts(getter) if not fact.tag] == [expected] * bool(
            expected
        )


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (
            "toStringOfTotal() { assertEquals(x, cart.total().toString()); }",
            "asserts that `cart.total().toString()` equals `x`",
        ),
        (
            "toStringWorks() { assertEquals(x, cart.total().toString()); }",
            "asserts that `cart.total().toString()` equals `x`",
        ),
        (
            "isEmptyForItems() { var all = cart.getItems(); assertTrue(all.isEmpty()); }",
            "asserts that `all` is empty",
        ),
        ("toStringWorks() { assertEquals(x, cart.toString()); }", "tests `toString`"),
        ("entrySetClear() { map.entrySet().clear(); }", "tests `entrySet`"),
    ],
)
def test_tested_method_is_not_one_that_only_inspects_a_result(test, expected):
    source = f"import org.junit.Test; class CartTest {{ @Test void {test} }}"
    assert infer_rule_summary(list(find_declarations(parse_java(source.encode())))[1]) == expected


@pytest.mark.parametrize(
    "member",
    [
        f"void f({', '.join(f'int[] p{n}' for n in range(2000))}) {{ p0[0] = 1; }}",
        f"void f(int a) {{ {'if (a > 0) {' * 500} THROW {'}' * 500} }}",
        f"void f(boolean a) {{ {'a = a && closed || a && depth > 0;' * 200} if (a) THROW }}",
        "void f(int a) { ++1; go(a); }",
        "void f(int a) { g(a); } private void g(int a) { f(a); g(a); } class A extends A { }",
    ],
    ids=["parameters", "nesting", "formula", "invalid", "recursion"],
)
def test_member_past_a_limit_gets_no_fact(member):
    assert list_facts(member) == []


def test_long_body_keeps_the_facts_of_its_first_statements():
    assert list_throws(f"if (a < 0) THROW {'go(b);' * 3000}") == [
        "if `a` is negative, among other cases"
    ]
