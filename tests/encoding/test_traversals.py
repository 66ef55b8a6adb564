"""SBT, ISBT and MBT."""

from hypothesis import given
from hypothesis import strategies as st

from glossator.encoding.traversals import traverse_isbt, traverse_mbt, traverse_sbt
from glossator.java.syntax import Ast, parse_member_ast

shapes = st.recursive(
    st.just(()),
    lambda children: st.lists(
        st.tuples(st.sampled_from("ABC"), st.sampled_from(["", "x", "maxSize"]), children),
        max_size=3,
    ).map(tuple),
).map(lambda children: ("Root", "", children))
RETURN = ("Return", "", (("Member", "maxSize", ()),))


def build_ast(shape):
    kind, value, children = shape
    return Ast(kind, value, [build_ast(child) for child in children])


def get_shape(node):
    return node.type, node.value, tuple(map(get_shape, node.children))


def test_sbt_includes_only_leaf_values():
    tree = build_ast(("Call", "add", (("Member", "x", ()),)))
    assert (
        " ".join(token.value for token in traverse_sbt(tree))
        == "( Call ( Member_x ) Member_x ) Call"
    )


def test_isbt_numbers_a_node_on_entry_and_on_exit():
    labels = [f"{token.value}@{token.position}" for token in traverse_isbt(build_ast(RETURN))]
    assert labels == ["Return@0", "Member@1", "maxSize@1", "Return@0"]


def test_mbt_repeats_type_for_each_subword():
    values, types, _ = zip(*traverse_mbt(build_ast(RETURN)), strict=True)
    assert " ".join(values) == "( <blank> ( max size ) max size ) <blank>"
    assert " ".join(types) == "( Return ( Member Member ) Member Member ) Return"


@given(shapes)
def test_the_tree_can_be_rebuilt_from_isbt(shape):
    stack = [(None, None, [])]
    for label, _, number in traverse_isbt(build_ast(shape)):
        if number != stack[-1][0]:
            stack.append((number, label, []))
        else:
            _, kind, children = stack.pop()
            stack[-1][2].append((kind, "" if label == kind else label, tuple(children)))
    assert stack == [(None, None, [shape])]


def test_names_operators_and_literals_are_values():
    tree = parse_member_ast(
        'public int f(int n) { n++; return (n--) + this.base * g("s", 7, 0xCAFE); }'
    )
    values = " ".join(node.value for node in tree.walk() if node.value)
    assert values == "f int n int ++ n + -- n * base this g <str> 7 <num>"
    assert [node.order for node in tree.walk()] == list(range(len(list(tree.walk()))))


def test_every_kind_of_member_has_a_tree():
    members = {
        "RED(1) { void f() {} }": "enum_constant",
        "int size() default 1;": "annotation_type_element_declaration",
        "static { run(); }": "static_initializer",
        "Point { check(x); }": "compact_constructor_declaration",
    }
    assert {code: parse_member_ast(code).type for code in members} == members


def test_tree_excludes_comments():
    commented = "/* a */ void f() { g(Map:: /* b */ of); out: for (;;) break /* c */ out; }"
    plain = "void f() { g(Map::of); out: for (;;) break out; }"
    assert get_shape(parse_member_ast(commented)) == get_shape(parse_member_ast(plain))
