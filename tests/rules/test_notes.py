import random
import subprocess

import pytest

from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.facts import select_facts
from glossator.rules.templates import Position, Template

TESTED_MINOR_TEMPLATES = (Template.FIXED_RESULT, Template.NEW_RESULT, Template.CHANGED_RESULT)
FIELDS = "int[] levels; List<P> pipes; Map<K, P> byName; final int size; final P pump; P spare;"


def find_notes(member):
    """The first note of each tag, apart from minor ones such as "must not be null"."""
    _, site, *_ = find_declarations(parse_java(f"class Tank {{ {member} {FIELDS} }}".encode()))
    return {
        fact.tag.subject or fact.tag.name: fact.text
        for fact in reversed(select_facts(site))
        if fact.position is Position.NOTE
        and (fact.is_informative or fact.template in TESTED_MINOR_TEMPLATES)
    }


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("void f(P p) { go(); stop(); }", "this implementation ignores it"),
        ("void f(P... p) { other.p = p(); }", "this implementation ignores it"),
        ("void f(P p) { later(() -> p.go()); }", None),
        ("void f(P p) { later(p::go); }", None),
        ("void f(P p) { try (p) { go(); } }", "it is closed by this call"),
        ("void f(P p) { switch (p) { default: } }", None),
        ("void f(P p) {}", None),
        ("void f(P p) { throw new UnsupportedOperationException(); }", None),
        ("void f(P p) { go(); spare = p != null ? p : pump; }", "null is treated as `pump`"),
        ("void f(P p) { if (p == null) p = pump; p.go(); }", "null is treated as `pump`"),
        ("void f(@NonNull P p) { if (p == null) p = pump; p.go(); }", None),
        ("void f(P p) { check(p != null); }", None),
        ("void f(P p) { if (p != null) spare = p; if (spare == null) throw new Jam(); }", None),
        ("void f(P p) { if (p == null) fail(); go(); }", None),
        ("Tank(P p) { this(p != null ? p.file() : null); }", None),
        ("void f(P p) { P q = null; if (p != null) q = p; q.go(); }", None),
        ('@PreAuthorize("#p") void f(P p) { go(); stop(); }', None),
        ("Tank(int[] p) { levels = p; }", "it is kept, not copied"),
        ("Tank(int p[]) { this.levels = p; }", "it is kept, not copied"),
        ("Tank(int[] p) { int[] levels; levels = p; }", None),
        ("Tank(int[] p) { p = p.clone(); levels = p; }", "it is copied"),
        ("Tank(int[] p) { levels = p; levels = levels.clone(); }", None),
        ("Tank(P p) { spare = p; }", None),
        ("Tank(int[] p) { levels = p.clone(); }", "it is copied"),
        ("Tank(List<P> p) { pipes = new ArrayList<>(p); }", "it is copied"),
        ("Tank(int p) { pipes = new ArrayList<>(p); }", None),
        ("void f(int[] p) { p[0]++; }", "may be changed in place"),
        ("void f(List<P> p) { p.add(spare); }", "may be changed in place"),
        ("void f(List<P> p) { pipes.addAll(p); }", None),
        ("void f(List<P> p) { p = new ArrayList<>(p); p.add(spare); }", None),
        ("void f(int[] p) { levels[p[0]] = 1; }", None),
    ],
)
def test_parameter_note_requires_proof(member, expected):
    assert find_notes(member).get("p") == expected


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("int[] f() { return levels; }", "not a copy"),
        ("int f() { return this.size; }", "it never changes"),
        ("P f() { return pump; }", None),
        ("P f(K k) { return byName.get(k); }", "null if there is none"),
        ("@Nonnull P f(K k) { return byName.get(k); }", None),
        ("P f(int n) { return pipes.get(n); }", None),
        ("Set<K> f() { return byName.keySet(); }", "a view, not a copy"),
        ("P f() { return full() ? null : spare; }", "null if `full()` is true"),
        (
            "P f() { P p = g(); return full() ? p : null; } private P g() { return a ? null : b; }",
            "null if `full()` is false, among other cases",
        ),
        ("P f() { later(() -> { return null; }); return spare; }", None),
        ("P f(P p) { if (p == null) return null; return spare; }", "null if `p` is null"),
        ("P getPipe() { return new P(); }", "a new one for each call"),
        ("@Cacheable P getPipe() { return new P(); }", None),
        ("P f() { if (full()) return spare; sneakyThrow(); return null; }", None),
        ("P newPipe() { return new P(); }", None),
    ],
)
def test_result_note_requires_proof(member, expected):
    assert find_notes(member).get("return") == expected


def test_body_past_step_limit_gets_no_notes():
    assert (
        find_notes(f"void f(P p, P q) {{ if (p != null) go({' + '.join(['p'] * 5000)}); }}") == {}
    )


def generate_condition(rng, depth):
    if not depth or rng.random() < 0.4:
        return rng.choice(["p == null", "p != null", "null != p", "p.isEmpty()", "a", "b"])
    one, other = generate_condition(rng, depth - 1), generate_condition(rng, depth - 1)
    joined = f"{one} {rng.choice(['&&', '||'])} {other}"
    return rng.choice([joined, f"({joined})", f"!({one})"])


def generate_statement(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(["p.length();", "n++;", 'p = "";', "p = none;"])
    test, one, other = (
        generate_condition(rng, 2),
        *(generate_statement(rng, depth - 1) for _ in "ab"),
    )
    return rng.choice(
        [
            f"if ({test}) {{ {one} }}",
            f"if ({test}) {{ {one} }} else {{ {other} }}",
            f"n = {test} ? {rng.choice(['p.length() : 0', '0 : p.length()'])};",
        ]
    )


def test_nullable_parameter_accepts_null_at_run_time(tmp_path):
    rng = random.Random(1)
    bodies = (f"{generate_statement(rng, 2)} {generate_statement(rng, 1)}" for _ in range(1500))
    methods = (
        f"static void f{n}(String p, boolean a, boolean b) {{ {x} }}" for n, x in enumerate(bodies)
    )
    nullable_methods = [
        method for method in methods if find_notes(method).get("p") == "may be null"
    ]
    assert len(nullable_methods) > 20
    calls = " ".join(
        f"{method.split()[2].partition('(')[0]}(null, i < 2, i % 2 == 0);"
        for method in nullable_methods
    )
    main = f"public static void main(String[] x) {{ for (int i = 0; i < 4; i++) {{ {calls} }} }}"
    members = f'static int n; static String none = "-"; {main} {" ".join(nullable_methods)}'
    source = f"class Tank {{ {members} }}"
    (tmp_path / "Tank.java").write_text(source)
    subprocess.run(["java", "Tank.java"], cwd=tmp_path, check=True)
