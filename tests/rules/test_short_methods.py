import subprocess

import pytest

from glossator import Glossator
from glossator.generation.scoring import RULE_CONFIDENCE
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.facts import infer_rule_summary

FIELDS = "int level, limit; List<Pump> pumps; Map<String, Pump> byName; Pump pump;"


def infer_summary(member):
    source = f"import java.util.*; class Tank {{ {member} {FIELDS} }}"
    _, site, *_ = find_declarations(parse_java(source.encode()))
    return infer_rule_summary(site)


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("void a() {}", "this implementation does nothing"),
        ("int a() { return -1; }", "this implementation always returns -1"),
        (
            "void a() { throw new IllegalStateException(); }",
            "this implementation always throws `IllegalStateException`",
        ),
        (
            "void a(int n) { if (n < 0) throw new IllegalArgumentException(); }",
            "throws `IllegalArgumentException` if `n` is negative",
        ),
        ("public static void main(String... args) { go(); }", "runs `Tank` from the command line"),
        (
            "@DataProvider Object[][] a() { return rows(); }",
            "provides the arguments of parameterized tests",
        ),
        ("Tank upTo(int n) { limit = n; return this; }", "sets the `limit` field"),
        ("void a(int m, int n) { level = m; limit = n; }", "sets the `level` and `limit` fields"),
        ("void a() { pump = null; pumps = null; }", "sets `pump` and `pumps` to null"),
        (
            "void a(int limit) { this.limit = limit; level = 0; }",
            "sets `limit` to the given value and `level` to 0",
        ),
        ("Pump a(int n) { return new Pump(n, OIL); }", "creates a new `Pump` from `n` and `OIL`"),
        ('Pump a() { return new Pump("secret"); }', "creates a new `Pump`"),
        ("void a(Pump p) { pumps.add(p); }", "adds `p` to `pumps`"),
        ("void a(Pump p) { this.pumps.remove(p); }", "removes `p` from `pumps`"),
        ("void a() { byName.clear(); }", "clears `byName`"),
        ("Pump a(String s) { return byName.get(s); }", "looks up `s` in `byName`"),
        ("Pump a(int i) { return pumps.get(i); }", "returns the element of `pumps` at index `i`"),
        (
            "List<Pump> a() { return Collections.unmodifiableList(pumps); }",
            "returns an unmodifiable view of `pumps`",
        ),
        ("void a() { for (Pump p : pumps) p.stop(); }", "calls `stop` on each element of `pumps`"),
        ("boolean a() { return level >= limit; }", "returns whether `level` is at least `limit`"),
        (
            "boolean a() { return level == MAX; }",
            "returns whether `level` is `MAX`",
        ),
        (
            "boolean a() { return pump != null && !pumps.isEmpty(); }",
            "returns whether `pump` is not null and `pumps` is not empty",
        ),
        (
            "boolean a(Object o) { return o instanceof Pump; }",
            "returns whether `o` is an instance of `Pump`",
        ),
        ("int a(int level) { return this.level - level; }", "returns `this.level` minus `level`"),
        ("int a() { return limit - level; }", "returns `limit` minus `level`"),
        ("Tank a() { return keep(Pump::isOn); }", "equivalent to `keep(Pump::isOn)`"),
        ("void a(int n) { pump.set(Key.RATE, n); }", "calls `pump.set(Key.RATE, n)`"),
        (
            "void a(int n) { try { pump.run(n); } catch (Leak e) { throw wrap(e); } }",
            "delegates to `run` of `pump`",
        ),
    ],
)
def test_short_body_is_summarized(member, expected):
    assert infer_summary(member) == expected


@pytest.mark.parametrize(
    "member",
    [
        "@Cacheable int a() { return limit - level; }",
        "static void main(int[] args) { pump.start(); pump.stop(); }",
        "void a(int n) { if (n < 0) throw new IllegalArgumentException(); else level++; }",
        "void a(int level) { level = 0; }",
        "void a(int n) { level = n; level = 0; }",
        "void a() { level = 4711; }",
        "int a(int level) { return level; }",
        "Pump a(int unused) { return new Pump(); }",
        "Pump a() { return new Pump() { void run() {} }; }",
        "void a(int i) { pumps.remove(i); }",
        "void a(List<Pump> pumps) { pumps.clear(); }",
        'Pump a() { return byName.get("secret"); }',
        "void a() { for (Pump p : pumps) pump.feed(p); }",
        "boolean a(double x) { return !(x < 0); }",
        "boolean a() { return level > 0 && limit > 0 || pump == null; }",
        "boolean a(char c) { return c == 'x'; }",
        "String a(String s) { return s + level; }",
        "int a() { return level / limit; }",
        "int a() { return hidden(OIL); } private int hidden(Kind kind) { return 0; }",
        "void a() { try { pump.run(); } catch (Leak e) { log(e); } }",
    ],
)
def test_body_that_the_sentence_would_misstate_has_no_summary(member):
    assert infer_summary(member) is None


SOURCE = """\
import java.util.List;

public class Tank {
  private List<String> names;

  public void qzx(List<String> wvk) {
    wvk.removeIf(String::isEmpty);
  }

  public boolean qzy(String wvk) {
    return wvk != null && names.contains(wvk);
  }
}
"""


def test_summaries_compile_and_second_run_adds_nothing(tmp_path):
    glossator = Glossator()
    text = glossator.annotate(SOURCE, min_confidence=RULE_CONFIDENCE).text
    assert "Calls {@code wvk.removeIf(String::isEmpty)}." in text
    assert "Returns whether {@code wvk} is not {@code null} and the collection of names" in text
    assert not glossator.annotate(text, min_confidence=RULE_CONFIDENCE).comments
    (tmp_path / "Tank.java").write_text(text)
    subprocess.run(["javac", "-Xdoclint:all", "Tank.java"], cwd=tmp_path, check=True)
