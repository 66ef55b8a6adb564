"""SCGen's context expansion. The first cases have the data flow of the paper's figures."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.encoding.context import expand_context

FIGURE_1A = """\
void relaysAfterSending() {
    byte[] outgoing = new byte[SIZE];
    byte[] incoming = new byte[SIZE];
    for (int k = 0; k < outgoing.length; k++) {
        outgoing[k] = (byte) k;
    }
    Radio sender = Radio.create();
    sender.tune(station);
    Packet packet = Packet.of(outgoing);
    expect(SIZE, sender.send(packet));
    listener.tune(sender.antenna().frequency());
    Packet reply = Packet.of(incoming);
    await(reply);
    sender.stop();
}"""

FIGURE_1B = """\
void evictsEverything() {
    int planted = 10;
    for (int i = 0; i < planted; i++) {
        garden.plant("a" + i);
    }
    for (int i = 0; i < visitors; i++) {
        garden.visit("b" + i);
    }
    Map<String, String> pulled = new HashMap<>();
    for (Weed weed : garden) {
        pulled.put(weed.name(), weed.bed());
    }
    for (int i = 0; i < planted; i++) {
        expect("a" + i, pulled.get("a" + i));
    }
    expect(garden.isEmpty());
}"""

FIGURE_8 = """\
void refusesMismatchedKeys() {
    Engine engine = Engine.local();
    Table<Row> left = engine.read(nothing, layout);
    Table<Row> right = engine.read(nothing, layout);
    left.join(right).on(1).with(2);
}"""

TABLE_6_CASE_1 = """\
List<Integer> fencePosts(List<Integer> planks, int longest) {
    List<Integer> posts = new ArrayList<>();
    int total = planks.size();
    if (total > longest) {
        int gaps = total / (longest + 1);
        int panels = gaps + 1;
        int remaining = total - gaps;
        int shortest = remaining / panels;
        int longer = remaining - shortest * panels;
        int at = 0;
        for (int n = 0; n < gaps; ++n) {
            at += shortest;
            if (n < longer)
                at++;
            posts.add(planks.get(at));
            at++;
        }
    }
    return posts;
}"""

TABLE_6_CASE_2 = """\
void storesCodecs() {
    for (int count = 0; count <= 3; count++) {
        Settings settings = new Settings(this.rig.defaults());
        Map<String, Codec> codecs = sampleCodecs(count);
        Store store = fake(Store.class);
        fill(store, codecs);
        Writer.describe(store, settings);
        Map<Key, String> stored = Writer.codecsOf(settings);
        for (Entry<String, Codec> entry : codecs.entrySet()) {
            expect(entry.getValue().name(), stored.get(entry.getKey()));
        }
    }
}"""


def list_context_texts(code, line, **options):
    return [
        code[start:end]
        for start, end in expand_context(code, (line, line), **options).get_context_spans()
    ]


def test_figure_1a_includes_statements_that_use_the_sender():
    assert expand_context(FIGURE_1A, (11, 11)).get_context_lines() == [7, 8, 10, 14]


def test_figure_1b_includes_only_the_loop_that_declares_its_index():
    # Line 10 is the header around line 11, which mentions `pulled`.
    assert expand_context(FIGURE_1B, (14, 14)).get_context_lines() == [9, 10, 11, 13]
    assert list_context_texts(FIGURE_1B, 14)[0] == "for (int i = 0; i < planted; i++"


def test_figure_8_omits_second_level_dependency():
    assert expand_context(FIGURE_8, (5, 5)).get_context_lines() == [3, 4]
    assert expand_context(FIGURE_8, (5, 5), levels=2).get_context_lines() == [2, 3, 4]


def test_table_6_case_1_grows_with_each_level():
    def list_lines(levels):
        return expand_context(TABLE_6_CASE_1, (7, 7), levels=levels, limit=1000).get_context_lines()

    assert list_lines(0) == []
    assert list_lines(1) == [3, 4, 5, 6, 8, 9, 11]
    assert list_lines(2) == [1, 3, 4, 5, 6, 8, 9, 11, 12, 13, 15]
    assert list_lines(3) == [1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15, 16, 19]


def test_table_6_case_2_includes_configuring_call():
    assert expand_context(TABLE_6_CASE_2, (8, 8)).get_context_lines() == [3, 7, 9, 10]


def test_side_limits_search_direction():
    assert expand_context(FIGURE_1A, (11, 11), side="preceding").get_context_lines() == [7, 8, 10]
    assert expand_context(FIGURE_1A, (11, 11), side="following").get_context_lines() == [14]


@pytest.mark.parametrize(
    ("code", "scope", "root"),
    [
        (FIGURE_8, (5, 5), ("block", 1)),
        (TABLE_6_CASE_2, (8, 8), ("block", 2)),
        (TABLE_6_CASE_2, (4, 4), ("for_statement", 2)),
        (TABLE_6_CASE_1, (3, 3), ("method_declaration", 1)),
        ("void f() {\nif (a) {\ng();\n}}", (3, 3), ("expression_statement", 3)),
        ("void f() {\nif (a) {\ng();\nh();\n}}", (3, 4), ("block", 2)),
    ],
)
def test_root_is_lowest_common_ancestor(code, scope, root):
    tree = expand_context(code, scope).build_tree()
    assert (tree.type, tree.line) == root


def test_compound_header_excludes_body():
    code = "void f() {\nwhile (n > 0) { spin(); }\ndo { spin(); } while (n < 9);\nuse(n);\n}"
    assert sorted(list_context_texts(code, 4)) == ["n < 9", "while (n > 0"]
    assert "spin" not in {node.value for node in expand_context(code, (4, 4)).nodes}


def test_snippet_over_limit_is_complete_and_has_no_context():
    code = "void f(int n) {\n" + "use(n);\n" * 40 + "}"
    expansion = expand_context(code, (2, 41))
    assert (len(expansion.nodes), expansion.context) == (40 * 3 + 1, ())


variables = st.sampled_from("abcd")
simple_statements = st.tuples(variables, variables).map("{0[0]} = g({0[1]});".format)
COMPOUND_TEMPLATES = [
    "if ({0} > 0) {{\n{1}\n}}",
    "for (int {0} : all) {{\n{1}\n}}",
    "try {{\n{1}\n}} finally {{ {0}++; }}",
    "run({0}, wrap(() -> {{\n{1}\n}}));",
]


def build_sequence_strategy(statements):
    return st.lists(statements, min_size=1, max_size=4).map("\n".join)


def build_nested_strategy(inner):
    compounds = st.tuples(
        st.sampled_from(COMPOUND_TEMPLATES), variables, build_sequence_strategy(inner)
    )
    return compounds.map(lambda parts: parts[0].format(*parts[1:]))


@st.composite
def generate_snippets(draw):
    body = draw(
        build_sequence_strategy(
            st.recursive(simple_statements, build_nested_strategy, max_leaves=8)
        )
    )
    code = f"void f(int a) {{\n{body}\n}}"
    lines = [number for number, line in enumerate(code.split("\n"), 1) if " = g(" in line]
    first = draw(st.sampled_from(lines))
    return code, (first, first + (first + 1 in lines and draw(st.booleans())))


def compute_path_length(first, second):
    """Equation 2."""
    return len({first, *first.iter_ancestors()} ^ {second, *second.iter_ancestors()})


@given(generate_snippets())
def test_pruning_drops_the_farthest_by_equation_1_and_leaves_one_tree(snippet):
    unpruned = expand_context(*snippet, limit=10_000)
    snippet_nodes = {node for statement in unpruned.statements for node in statement.walk()}
    distance = {
        node: sum(compute_path_length(node, other) for other in snippet_nodes)
        for node in unpruned.nodes - snippet_nodes
    }
    for limit in range(len(snippet_nodes) + 1, len(unpruned.nodes) + 2):
        pruned = expand_context(*snippet, limit=limit)
        assert snippet_nodes <= pruned.nodes <= unpruned.nodes
        assert len(list(pruned.build_tree().walk())) == len(pruned.nodes) <= limit
        max_distance = max((distance[node] for node in pruned.nodes - snippet_nodes), default=0)
        # A nearer node may be pruned only if all of its descendants were.
        nearer = [node for node in unpruned.nodes - pruned.nodes if distance[node] < max_distance]
        assert [node for node in nearer if not node.children] == []
        farthest = sorted(distance.values())[: limit - len(snippet_nodes)][-1:]
        assert max_distance <= max(farthest, default=0)


def test_pruning_inside_a_lambda_keeps_the_snippet_in_the_tree():
    code = "void f() {\nrun(n, wrap(x -> {\nuse(n);\n}));\n}"
    for limit in range(3, 12):
        assert "use" in {
            node.value for node in expand_context(code, (3, 3), limit=limit).build_tree().walk()
        }


def count_calls(function):
    """Returns the profiler's event count for `function`, a machine-independent cost."""
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        function()
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize(
    ("step", "closing"),
    [("n = g(n);\n", ""), ("if (n > 0) {\n", "}"), ("if (n > 0) { g(); } else\n", "")],
)
def test_cost_is_independent_of_method_length_and_depth(step, closing):
    def measure_cost(steps):
        code = f"void f(int n) {{\n{step * steps}{{\nuse(n);\n}}{closing * steps}}}"
        scope = (steps + 3, steps + 3)
        assert 90 < len(expand_context(code, scope).nodes) <= 100
        return count_calls(lambda: expand_context(code, scope))

    assert measure_cost(5000) < 1.1 * measure_cost(500)
