"""Generates methods that call checks in other files, runs them, and checks each `@throws`."""

import os
import random

import pytest
from condition_parser import PARTIAL_SUFFIX
from java_generator import GRAMMAR, MEMBERS, PARAMETERS, expand_production
from test_executed_facts import IMPORTS, check_throws, generate_inputs, run_classes

from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_resolver import TypeResolver
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.body import Body
from glossator.rules.guards import find_throw_conditions

HELPER_COUNT, SUBJECT_COUNT = 12, 160
FIXED_SOURCES = {
    "Leak": "class Leak extends IllegalStateException {}",
    "Util": """class Util {
        static final int LIMIT = 1;
        static <T> T notNull(T t) { if (t == null) throw new IllegalArgumentException(); return t; }
        static void require(boolean isValid) { if (!isValid) throw create(); }
        static Leak create() { return new Leak(); }
        static boolean isEmpty(String t) { return t == null || t.isEmpty(); }
        static int range(int n, int low, int high) { require(n >= low && n <= high); return n; }
        static void fail() { throw new IllegalStateException(); }
    }""",
    "Box": "class Box { int n; Box(int n) { this.n = Util.range(n, 0, 1); } }",
    "Base": """class Base {
        void verify(int n) { if (n < 0) throw new Leak(); }
        void hook(int n) { if (n < 0) throw new Leak(); }
    }""",
    "Lenient": "class Lenient extends Base { void hook(int n) {} }",
}
CALLEE_GRAMMAR = {
    "number": ["a", "b", "b", "s.length()"],
    "argument": ["a", "a", "b", "b", "0", "1", "-1"],
    "text": ["s", "s", "s", '"x"', "null"],
    "relation": GRAMMAR["relation"],
    "test": [
        *["<number> <relation> 0"] * 3,
        *("a <relation> b", "s == null", "s != null", "s.isEmpty()", "Util.isEmpty(s)"),
    ],
    "condition": ["<test>", "<test>", "<test> || <test>", "<test> && <test>"],
    "exception": ["IllegalArgumentException", "UnsupportedOperationException", "Leak"],
    "call": [
        *("Util.notNull(<text>);", "Util.require(<condition>);", "new Box(<argument>);"),
        *("a = Util.range(<argument>, 0, b);", "if (<test>) Util.fail();"),
    ],
    "statement": [
        *["if (<condition>) throw new <exception>();"] * 4,
        *["<call>"] * 3,
        *("if (<test>) return;", "a = b;", "a++;", 's = "y";', "Harness.log(a);"),
        "if (<test>) throw Util.create();",
        "try { <call> } catch (IllegalStateException e) { }",
        "try { <call> } finally { if (<test>) return; }",
        "for (int i = 0; i < b; i++) { <call> }",
    ],
}
CALLER_PRODUCTIONS = {
    "number": ["level"],
    "argument": ["level"],
    "test": ["closed"],
    "call": ["verify(<argument>);", "((Base) new Lenient()).hook(<argument>);"],
    "statement": ["level = <argument>;", "closed = !closed;", "checkOpen();"],
}


def extend_grammar(grammar, productions):
    return {name: [*rules, *productions.get(name, ())] for name, rules in grammar.items()}


def generate_project(rng, directory):
    """Writes two layers of helpers, and returns the sources of the subjects that call them."""
    sources, grammar = dict(FIXED_SOURCES), CALLEE_GRAMMAR
    for name in ("Inner", "Outer"):
        header = "static void check{}(int a, int b, String s) {{ <statement> <statement> }}"
        methods = (expand_production(rng, grammar, header.format(i)) for i in range(HELPER_COUNT))
        sources[name] = f"class {name} {{ {' '.join(methods)} }}"
        calls = [f"{name}.check{i}(<argument>, <argument>, <text>);" for i in range(HELPER_COUNT)]
        grammar = extend_grammar(grammar, {"call": calls[:4] if name == "Inner" else calls})
    for name, source in sources.items():
        (directory / f"{name}.java").write_text(source)
    grammar = extend_grammar(grammar, CALLER_PRODUCTIONS)
    bodies = rng.choices(["<call> <statement>", "<statement> <call>"], k=SUBJECT_COUNT)
    return [
        f"class C{index} extends Base {{\npublic void run({PARAMETERS}) "
        f"{{ {expand_production(rng, grammar, body)} }}{MEMBERS}}}"
        for index, body in enumerate(bodies)
    ]


@pytest.mark.parametrize("seed", os.environ.get("GLOSSATOR_FACT_SEEDS", "1").split(","))
def test_conditions_from_other_files_hold_when_the_code_runs(tmp_path, seed):
    rng, index = random.Random(int(seed)), ProjectIndex()
    sources, fact_count, false_facts = generate_project(rng, tmp_path), 0, []
    inputs = [row for row in generate_inputs(rng) if row.w is None]
    observations = list(run_classes(tmp_path, sources, inputs))
    for source, calls in zip(sources, observations, strict=True):
        if all(call.has_failed for call in calls):  # The guards after the failure are dead code.
            continue
        file = parse_java((IMPORTS + source).encode())
        _, subject, *_ = find_declarations(file)
        body = Body(subject, TypeResolver(file, tmp_path / "Subjects.java", index=index))
        for exception, text in find_throw_conditions(body).items():
            fact_count += 1
            try:
                # A callee in a loop or a `try` can add cases, so the list need not be complete.
                check_throws(
                    calls, exception, text[3:].removesuffix(PARTIAL_SUFFIX) + PARTIAL_SUFFIX
                )
            except AssertionError:
                false_facts.append(f"{exception} {text}: {source.splitlines()[1]}")
    assert not false_facts, "\n".join(false_facts)
    assert fact_count > SUBJECT_COUNT / 3
