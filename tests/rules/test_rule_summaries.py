import subprocess

import pytest

from glossator import Glossator
from glossator.generation.scoring import RULE_CONFIDENCE
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java
from glossator.rules.facts import infer_rule_summary

JUNIT = "import org.junit.jupiter.api.*;"


def infer_summary(member, imports=JUNIT):
    source = f"{imports} class Tank {{ {member} int level; }}"
    _, site, *_ = find_declarations(parse_java(source.encode()))
    return infer_rule_summary(site)


@pytest.mark.parametrize(
    ("member", "expected"),
    [
        ("int getLevel() { return level; }", "returns the `level` property"),
        ("Tank level(int n) { level = n; return this; }", "sets the `level` property"),
        ("void setLevel(int level) { this.level = level; }", "sets the `level` property"),
        ("void setLevel(int level) { level = level; }", None),
        ("void setLevel(int n) { level += n; }", None),
        ("int getDepth() { return level; }", "returns the `level` field"),
        ("int getDepth() { return mDepth; } int mDepth;", "returns the `depth` property"),
        ("abstract int getLevel();", None),
        ("void testTopUp2() { tank.topUp(); }", "tests `topUp`"),
        ("@Test void topUpWhenFull_spills() { tank.topUp(); }", "tests `topUp`"),
        ("@Test void testGetLevel() { list.get(0); }", None),
        ("@Test void topUp_fails() { when(mock.topUp()).thenThrow(); web.post(); }", None),
        ("@Test void isNullAtFirst() { assertThat(tank).isNull(); }", None),
        ("@Test void testUnix_toUri() { Kinds.unix().toUri(); }", None),
        ("static T getInstance() { return INSTANCE; } static T INSTANCE;", "returns `INSTANCE`"),
        ("@Test void testFull_drain_atOnce() { tank.drain(); }", "tests `drain`"),
        ("@Test void testSize_fail() { tank.grow(); Assert.fail(); }", None),
        ("@Test void testEndsWith_charAt() { tank.charAt(0); }", None),
        ("@Test void fill_up_to_length() { tank.length(); }", None),
        ("@Test void testFull_drain_fill() { tank.drain(); tank.fill(); }", None),
        ("@Test void a() { b(); assertEquals(2, t.size()); }", "asserts that `t.size()` is 2"),
        ("@Test void a() { assertEquals(t.kind(), OIL); }", "asserts that `t.kind()` equals `OIL`"),
        ("@Test void a() { assertThat(t.get()).isNull(); }", "asserts that `t.get()` is null"),
        ("@Test void a() { assertFalse(t.isEmpty()); }", "asserts that `t` is not empty"),
        ("@Test void a() { assertTrue(t.isEmpty()); t.fill(); }", None),
        ("@Test void a() { if (b) assertTrue(t.isEmpty()); }", None),
        ("@Test void a() { verify(m).b(); assertTrue(t.isEmpty()); }", None),
        ("@Test void a() { assertEquals(2, t.size(), 1); }", None),
        ('@Test void a() { assertEquals("key", t.name()); }', None),
        ("@Test void a() { assertEquals(4711, t.pin()); }", None),
        ("void a() { assertThrows(Jam.class, go); }", "asserts that `Jam` is thrown"),
        ("void a() { assertTrue(full); assertThrows(Jam.class, go); }", None),
        ("void topUp() { tank.topUp(); }", None),
        ("@BeforeEach void start() { a.go(); }", "runs before each test"),
        ('@Before("call(* go())") void start() { a.go(); }', None),
        ("int half() { return cut(2); }", "equivalent to `cut(2)`"),
    ],
)
def test_rule_summary_requires_supporting_code(member, expected):
    assert infer_summary(member) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("class TankTest { @Test void a() { new Tank().fill(); } }", "tests `Tank`"),
        ("class TestTank { public void testA() { Tank.of(3); } }", "tests `Tank`"),
        ("class FlakyTankTest { @Test void a() { new Tank(); /* new FlakyTank() */ } }", None),
        ("class TestTank { void fill() { new Tank(); } }", None),
    ],
)
def test_tested_class_must_be_used(code, expected):
    assert infer_rule_summary(next(find_declarations(parse_java(code.encode())))) == expected


def test_test_method_requires_framework_import():
    assert infer_summary("void testLink() { wire.link(); }", "") is None
    assert infer_summary("@Before void start() { a.go(); }", "import web.Before;") is None


SOURCE = """\
public class Tank {
  public int qzx(int wvk) {
    return Math.max(wvk, 12);
  }
}
"""


def test_rule_summary_is_written_if_model_confidence_is_low(tmp_path):
    glossator = Glossator()
    annotation = glossator.annotate(SOURCE, min_confidence=RULE_CONFIDENCE)
    [comment] = (comment for comment in annotation.comments if comment.name == "qzx")
    assert (comment.summary, comment.confidence) == (
        "Equivalent to Math.max(wvk, 12).",
        RULE_CONFIDENCE,
    )
    assert comment.text.count("Equivalent to {@code Math.max(wvk, 12)}.") == 1
    assert not glossator.annotate(annotation.text, min_confidence=RULE_CONFIDENCE).comments
    assert not glossator.annotate(SOURCE, min_confidence=0.9999).comments
    (tmp_path / "Tank.java").write_text(annotation.text)
    subprocess.run(["javac", "-Xdoclint:all", "Tank.java"], cwd=tmp_path, check=True)
