"""`--informative` through each interface, and the facts that `--complete` adds to Javadoc."""

import json

import pytest

from glossator import GlossatorError

SOURCE = """\
public class Tank {
    /** The distance from the rim to the surface. */
    private int depth;
    private int width;

    public int getDepth() {
        return depth;
    }

    public void stop() {
        Valves.attach(this, 1);
        Valves.refresh();
    }

    public void drainWater(int litres) {
        if (litres < 0) throw new IllegalArgumentException();
        width -= litres;
    }

    @Test
    public void testDrain() {
        drain(1);
        assertEquals(2, size());
    }
}
"""
INFORMATIVE_NAMES = ["getDepth", "drainWater"]


def test_option_selects_the_informative_comments_unchanged(glossator):
    everything = glossator.annotate(SOURCE)
    selected = glossator.annotate(SOURCE, informative=True)
    assert {"stop", "testDrain"} <= {comment.name for comment in everything.comments}
    assert [comment.name for comment in selected.comments] == INFORMATIVE_NAMES
    assert selected.comments == tuple(item for item in everything.comments if item.informative)
    assert selected.held_back == 0
    assert selected.comments[0].summary == "Returns the distance from the rim to the surface."
    with pytest.raises(GlossatorError, match="informative"):
        glossator.annotate(SOURCE, informative="yes")


def test_setting_applies_to_the_command_unless_a_flag_overrides_it(run, tmp_path):
    (tmp_path / "Tank.java").write_text(SOURCE)
    (tmp_path / ".glossator.toml").write_text("informative = true\n")
    selected, everything = (
        list(
            map(json.loads, run("annotate", tmp_path, "--format=json", *flags).stdout.splitlines())
        )
        for flags in ((), ("--no-informative",))
    )
    assert [record["name"] for record in selected] == INFORMATIVE_NAMES
    assert selected == [record for record in everything if record["informative"]] != everything


@pytest.fixture(scope="module")
def complete(annotate_with):
    def complete(comment, member, line_ending="\n"):
        """Returns `comment` as it is completed above `member`, which a second run leaves as is."""
        source = f"/** A. */\nclass A {{\n{comment}\n  {member}\n}}\n".replace("\n", line_ending)
        options = {"only": "headers", "complete": True, "informative": True}
        result = annotate_with("it", source.encode(), **options)
        assert not annotate_with("it", result.content, **options).comments
        text = result.text.replace(line_ending, "\n")
        return text.removeprefix("/** A. */\nclass A {\n").removesuffix(f"\n  {member}\n}}\n")

    return complete


EMPTY_METHOD = "public void run() {}"
NOTHING = "This implementation does nothing."


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  /** Runs */", f"  /**\n   * Runs\n   *\n   * <p>{NOTHING}\n   */"),
        (
            "  /**\n   * Runs.\n   *\n   * @since 2\n   */",
            f"  /**\n   * Runs.\n   *\n   * <p>{NOTHING}\n   *\n   * @since 2\n   */",
        ),
        (
            "  /** Runs.\n   * @since 2 */",
            f"  /** Runs.\n   *\n   * <p>{NOTHING}\n   *\n   * @since 2 */",
        ),
        ("  /// Runs.", f"  /// Runs.\n  ///\n  /// {NOTHING}"),
    ],
)
def test_remark_becomes_a_paragraph_after_the_description(complete, before, after, line_ending):
    assert complete(before, EMPTY_METHOD, line_ending) == after


MUTATING_METHOD = "public void put(int[] levels) { levels[0] = 1; }"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the levels", "the levels; may be changed in place"),
        ("The levels.", "The levels. May be changed in place."),
        ("x" * 70, f"{'x' * 70};\n   *     may be changed in place"),
        ("the levels, which this method modifies", "the levels, which this method modifies"),
        ("one of <ul><li>these</ul>", "one of <ul><li>these</ul>"),
    ],
)
def test_note_follows_the_text_of_its_tag(complete, text, expected):
    before, after = (
        f"  /**\n   * Puts.\n   *\n   * @param levels {item}\n   */" for item in (text, expected)
    )
    assert complete(before, MUTATING_METHOD) == after


CHECKING_METHOD = (
    "public int put(int n) { if (n < 0) throw new IllegalStateException(); return ~n; }"
)


def test_exception_is_added_once_and_uninformative_tags_are_not(complete):
    expected = "@throws IllegalStateException if {@code n} is negative"
    actual = complete("  /** Puts. */", CHECKING_METHOD)
    assert actual == f"  /**\n   * Puts.\n   *\n   * {expected}\n   */"


@pytest.mark.parametrize(
    ("comment", "member"),
    [
        ("/** A no-op by default. */", EMPTY_METHOD),
        ("/** {@inheritDoc} */", EMPTY_METHOD),
        ("/** Runs {@code forever. */", EMPTY_METHOD),
        ("/** Runs: <pre>run(); */", EMPTY_METHOD),
        ("/** Puts a positive number. */", CHECKING_METHOD),
        ("/** Puts, or throws an illegal state exception. */", CHECKING_METHOD),
        ("/** Puts.\n * @throws IllegalStateException at times */", CHECKING_METHOD),
    ],
)
def test_nothing_is_added_that_the_author_states_or_that_javadoc_would_misread(
    complete, comment, member
):
    assert complete(comment, member) == comment


def test_summary_gives_the_missing_return_tag(glossator):
    method = "/** Return the litres left. */\npublic int f() { return g() ^ 1; }"
    source = f"/** A. */\npublic class A {{\n{method}\n}}"
    [comment] = glossator.annotate(source, complete=True, min_confidence=0.95).comments
    assert "@return the litres left\n" in comment.text
    assert (comment.source, comment.informative) == ("rule", False)


def test_unreadable_name_gets_its_fact_as_the_summary_or_no_comment(glossator):
    source = """public class Tank {
        private static final Tank QZX = new Tank();
        public static Tank qzx() { return QZX; }
        public void zqv(int n) { if (n < 0) throw new IllegalStateException(); a(); b(); }
        public void require(int n) { if (n < 0) throw new IllegalStateException(); a(); b(); }
        public void qvz(int[] levels) { levels[0] = 1; a(); }
    }"""
    comments = glossator.annotate(source, informative=True, min_confidence=0.98).comments
    summaries = {comment.name: comment.summary for comment in comments}
    assert summaries["require"] == "Throws IllegalStateException if n is negative."
    assert summaries["qzx"].startswith("Returns ")
    assert summaries.keys().isdisjoint({"qvz", "zqv"})
