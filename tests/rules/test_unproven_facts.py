"""Code that resembles a rule's pattern, where the rule's sentence would be false or misleading."""

import pytest
from test_evaluation_order import list_facts, list_throws
from test_rule_summaries import infer_summary


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("String t = null; if (s != null) t = s; name = t.trim(); if (s == null) THROW", None),
        ('String t = null; if (s != null) t = "x"; name = t.trim(); if (s == null) THROW', None),
        ('String t = a > 0 ? s : "x"; name = t.trim(); if (s == null) THROW', None),
        ("if (a++ < 0) THROW", "if `a` is negative"),
        ("try { if (s == null) THROW } finally { level = s.length(); }", None),
        ("if (++a < 0) THROW", None),
    ],
)
def test_condition_follows_earlier_operations(statements, expected):
    assert list_throws(statements) == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("statement", "is_partial"),
    [
        ("name = find(s).orElseThrow(IllegalArgumentException::new);", True),
        ("name = find(s).orElseThrow(() -> new IllegalArgumentException(s));", True),
        ("level = Integer.parseInt(s);", True),
        ("name = find(s).orElseThrow(IllegalStateException::new);", False),
        ("name = find(s).orElseThrow();", False),
    ],
)
def test_library_call_is_another_source_of_an_exception(statement, is_partial):
    expected = "if `a` is negative" + ", among other cases" * is_partial
    assert list_throws(f"if (a < 0) THROW {statement}") == [expected]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Throwables.throwIfUnchecked(e);", []),
        ("handler.accept(e);", []),
        ('log.error("failed", e);', ["IAE in place of a caught `Exception`"]),
        ("e.printStackTrace();", ["IAE in place of a caught `Exception`"]),
    ],
)
def test_unknown_code_can_rethrow_a_caught_exception(statement, expected):
    member = f"void run() {{ try {{ task.call(); }} catch (Exception e) {{ {statement} THROW }} }}"
    assert list_facts(member) == expected


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("Iterator<String> iterator() { level = 0; return this; }", "return this object"),
        ("Tank build() { closed = true; return this; }", "return this object"),
        ("Tank simplify(Context context) { return this; }", "return this object"),
        ("Tank close() { closed = true; return this; }", "return this object, for chaining"),
    ],
)
def test_only_a_command_returns_this_for_chaining(member, expected):
    assert expected in list_facts(member)


@pytest.mark.parametrize(
    ("member", "absent_text"),
    [
        ("Set<String> unique() { return new HashSet<>(items); }", "copy"),
        ('void rename(String s) { name = s != null ? s : Errors.missing("s"); }', "may be null"),
        (
            "void go(String s) { try { if (closed) THROW } finally { if (s != null) return; } }",
            "null",
        ),
        (
            "Object find() { if (level > 0) THROW"
            " do { if (level++ > 0) return null; } while (false); return this; }",
            "null",
        ),
        (
            "void skip() { if (isDone() || closed) return; level++; }"
            " boolean isDone() { return lexer.getNextToken() == null; }",
            "does nothing",
        ),
        (
            "long getTime() { return time; } void setTime(long t) { time = t; }"
            " private long time = START; private static final long START = System.nanoTime();",
            "default",
        ),
        (
            "Object find() { checkOpen(); if (closed) return null; return this; }"
            " void checkOpen() { if (closed) THROW }",
            "null",
        ),
    ],
)
def test_unproven_text_is_not_written(member, absent_text):
    assert [fact for fact in list_facts(member) if absent_text in fact] == []


@pytest.mark.parametrize(
    ("name", "statements", "expected"),
    [
        (
            "isEmptyAfterClear",
            "cart.clear(); assertTrue(cart.items().isEmpty());",
            "asserts that `cart.items()` is empty",
        ),
        ("toStringOfSum", 'assertEquals("3", cart.add(1, 2).toString());', None),
        (
            "isPresentWhenFound",
            "assertTrue(cart.find(1).isPresent());",
            "asserts that `cart.find(1).isPresent()` is true",
        ),
        ("startsWithPrefix", 'String s = cart.name(); assertTrue(s.startsWith("p"));', None),
        ("toStringWorks", "var b = new StringBuilder(); cart.render(b); b.toString();", None),
        ("getMessageOfError", "Exception e = cart.error(); e.getMessage();", None),
        ("asListInput", "cart.load(Arrays.asList(1));", None),
        ("testIntVar", "IntVar x = model.intVar(1); x.getLit();", None),
        ("testToString", 'assertEquals("a", Name.of("a").toString());', "tests `toString`"),
        ("testSize", "List<String> list = new Rope<>(); list.size();", "tests `size`"),
        ("testDelete", "Files.delete(path);", "tests `delete`"),
    ],
)
def test_input_builder_or_result_query_is_not_the_tested_method(name, statements, expected):
    assert infer_summary(f"@Test void {name}() {{ {statements} }}") == expected
