"""Each reference to a variable is bound to its declaration."""

import pytest

from glossator.java.binding import bind_variables
from glossator.java.syntax import parse_member_ast


def list_reference_lines(*lines):
    references = bind_variables(parse_member_ast("\n".join(["void f() {", *lines, "}"]))).references
    return sorted(
        [node.line - 1 for node in nodes] for nodes in references.values() if nodes[0].value == "v"
    )


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("{ int v = 0;", "}"),
        ("for (int v = 0;;) {", "}"),
        ("for (var v : all) {", "}"),
        ("try (var v = open()) {", "}"),
        ("try { g(); } catch (Error v) {", "}"),
        ("each(v -> {", "});"),
        ("each((k, v) -> {", "});"),
        ("each((int v) -> {", "});"),
        ("new Object() { void g(int... v) {", "}};"),
        ("{ if (o instanceof String v)", "}"),
        ("switch (o) { case String v -> {", "}}"),
        ("switch (o) { case Box(int v) -> {", "}}"),
    ],
)
def test_declaration_shadows_field_within_its_scope(opening, closing):
    lines = list_reference_lines("use(v);", opening, "use(v);", closing, "use(v);")
    assert lines == [[1, 5], [2, 3]]


def test_this_refers_to_shadowed_field():
    lines = list_reference_lines("v = 1;", "int v = 2;", "this.v =", "v;")
    assert lines == [[1, 3], [2, 4]]


def test_methods_labels_and_qualified_fields_are_not_bound():
    lines = list_reference_lines("int v;", "v();", "a.v = 1;", "v: for (;;) break v;", "v.g();")
    assert lines == [[1, 5]]


def test_constant_is_bound_and_type_is_not():
    assert list(bind_variables(parse_member_ast("void f() { Math.abs(MAX); }")).references) == [
        "MAX"
    ]
