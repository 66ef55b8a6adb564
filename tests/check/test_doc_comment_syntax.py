"""`check` and `--complete` read a doc comment as javadoc 25 does."""

import random

import pytest
from doclint import SETTINGS, get_javac_version, run_check, run_doclint

from glossator.check.rules import check_file
from glossator.java.parsing import parse_java

ADD = "public int add(int count) { return count; }"
TAG_LINES = ("@param count the count", "@return the sum")
BOTH_MISSING = ["has no @param count", "has no @return"]
MISPLACED_RETURN = "has {@return}, but not at the start of its description"
requires_doclint_25 = pytest.mark.skipif(get_javac_version() < 25, reason="needs JDK 25")


def build_javadoc(*lines):
    return "/**\n" + "".join(f" * {line}\n" for line in lines) + " */\n"


def build_markdown(*lines, indent=" "):
    return "".join(f"///{indent}{line}".rstrip() + "\n" for line in lines)


def build_class(members, name="A"):
    return f"/** A class. */\npublic class {name} {{\n{members}\n}}\n"


def list_predicates(source):
    findings = check_file(parse_java(source.encode()), SETTINGS).findings
    return [finding.message.split(" ", 2)[2] for finding in findings]


CASES = {
    "tag in an HTML comment": (
        build_javadoc("Adds. <!-- start", *TAG_LINES, "-->") + ADD,
        BOTH_MISSING,
    ),
    "tag in CDATA": (build_javadoc("Adds. <![CDATA[", *TAG_LINES, "]]>") + ADD, BOTH_MISSING),
    "brace in an HTML comment": (build_javadoc("Adds. <!-- {@code -->", *TAG_LINES) + ADD, []),
    "unclosed HTML comment": (build_javadoc("Adds. <!--", *TAG_LINES) + ADD, []),
    "HTML comment in code": (build_javadoc("Adds {@code <!--}.", *TAG_LINES, "-->") + ADD, []),
    "escaped tag": (build_javadoc("Adds.", "@@param gone x", *TAG_LINES) + ADD, []),
    "inheritDoc in code": (build_javadoc("Use {@code {@inheritDoc}}.") + ADD, BOTH_MISSING),
    "inheritDoc in a code span": (build_markdown("Use `{@inheritDoc}`.") + ADD, BOTH_MISSING),
    "inline return on void": (
        "/** {@return nothing} */ public void run() {}",
        ["has @return, but returns void"],
    ),
    "inline return on a field": (
        "/** A value. {@return x} */ public int value;",
        [MISPLACED_RETURN, "has @return, but is not a method"],
    ),
    "late inline return": (
        build_javadoc("Adds. {@return the sum}", TAG_LINES[0]) + ADD,
        [MISPLACED_RETURN],
    ),
    "inline and block return": (
        build_javadoc("{@return the sum}", *TAG_LINES) + ADD,
        ["has @return twice"],
    ),
    "empty inline return": (
        build_javadoc("{@return}", TAG_LINES[0]) + ADD,
        ["has no text for @return"],
    ),
    "long fence": (build_markdown("Adds.", "````", "```", "````", *TAG_LINES) + ADD, []),
    "tilde fence": (build_markdown("Adds.", "~~~", "```", *TAG_LINES, "~~~") + ADD, BOTH_MISSING),
    "fence in a list": (
        build_markdown("Adds.", "- a", "", "    ```", "    @param x y", "    ```", *TAG_LINES)
        + ADD,
        [],
    ),
    "code span at line start": (build_markdown("Adds.", "```x``` is code.", *TAG_LINES) + ADD, []),
    "double code span": (build_markdown("Adds `` ` {@code ``.", *TAG_LINES) + ADD, []),
    "indented code": (build_markdown("Adds.", "", "    {@code x", "", *TAG_LINES) + ADD, []),
    "indented brace of a snippet": (
        build_markdown("Adds.", "{@snippet :", "    run() {", "", "    }", "}", *TAG_LINES) + ADD,
        [],
    ),
    "common indent": (build_markdown("Adds.", "", *TAG_LINES, indent="    ") + ADD, []),
    "common tab": (build_markdown("Adds.", "", *TAG_LINES, indent="\t") + ADD, []),
    "tag as paragraph continuation": (
        build_markdown("Adds.", *(f"      {line}" for line in TAG_LINES)) + ADD,
        [],
    ),
    "ideographic space": (
        build_javadoc("Adds.", "@param\u3000count\u3000the count", TAG_LINES[1]) + ADD,
        [],
    ),
    "full-width colon": (build_javadoc("Adds.", "@param count\uff1a数", TAG_LINES[1]) + ADD, []),
    "dots after the name": (
        build_javadoc("Runs.", "@param all...the values") + "public void run(int... all) {}",
        [],
    ),
    "Unicode escape in the name": (
        build_javadoc("Runs.", "@param gr\\u00f6ße the size") + "public void run(int größe) {}",
        [],
    ),
    "spaced type parameter": (
        build_javadoc("A bin.", "@param < T > the kind") + "public interface Bin<T> {}",
        ["has @param < T >, but javadoc allows no space in that name", "has no @param <T>"],
    ),
    "compact constructor": (
        build_javadoc("A seat.", "@param row the row")
        + "public record Seat(int row) {\n/** Checks. */ public Seat {}\n}",
        [],
    ),
    "canonical and other constructors": (
        build_javadoc("A seat.", "@param row the row")
        + "public record Seat(int row) {\n/** Checks. */ public Seat(int row) { this.row = row; }\n"
        "/** Converts. */ public Seat(long row) { this((int) row); }\n}",
        ["has no @param row"],
    ),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", CASES)
def test_findings(name, line_end):
    members, expected = CASES[name]
    assert list_predicates(build_class(members).replace("\n", line_end)) == expected


@pytest.mark.parametrize("name", CASES)
def test_complete_adds_exactly_the_missing_tags(annotate_with, name):
    members, expected = CASES[name]
    annotation = annotate_with("it", build_class(members).encode(), only="headers", complete=True)
    remaining = [predicate for predicate in expected if not predicate.startswith("has no @")]
    if name == "spaced type parameter":  # `<T>` has a description; `check --fix` repairs its tag.
        remaining = expected
    assert list_predicates(annotation.text) == remaining
    assert any(comment.added_tags for comment in annotation.comments) == (remaining != expected)


@pytest.mark.parametrize("indent", ["    ", "\t"])
def test_complete_keeps_the_markdown_indent(annotate_with, indent):
    before, after = (
        build_class(build_markdown("Adds.", "", TAG_LINES[0], *added, indent=indent) + ADD)
        for added in ((), ("@return it",))
    )
    assert annotate_with("it", before.encode(), only="headers", complete=True).text == after


def generate_comment(generator):
    fragments = [
        *TAG_LINES,
        *(
            "@param gone x",
            "@throws java.io.IOException x",
            "@since 1",
            "@@param count",
            "",
            "Text",
        ),
        *("{@code", "}", "{@return x}", "{@inheritDoc}", "{@code {@inheritDoc}}"),
    ]
    is_markdown = generator.random() < 0.6
    if is_markdown:
        fragments += ["- item", "1. item", "# Heading", "`{@inheritDoc}` x", "~~~", "~~~~"]
    else:
        fragments += ["<!--", "-->", "<![CDATA[", "]]>"]
    lines = [
        generator.choice(["", "", "  ", "    "]) + generator.choice(fragments)
        for _ in range(generator.randint(1, 5))
    ]
    if is_markdown:
        return build_markdown("Adds.", *lines, indent=generator.choice([" ", "    ", "\t"]))
    return build_javadoc("Adds.", *lines)


@requires_doclint_25
def test_doclint_agrees_on_the_cases_and_on_generated_comments(tmp_path):
    generator = random.Random(1)
    methods = (generate_comment(generator) + ADD.replace("add", f"add{n}") for n in range(500))
    for index, members in enumerate(["\n".join(methods), *(case[0] for case in CASES.values())]):
        (tmp_path / f"A{index}.java").write_text(build_class(members, f"A{index}"), "utf-8")
    expected = run_doclint(tmp_path)
    assert expected.total() > 500
    assert run_check(tmp_path) == expected


@pytest.mark.parametrize(
    ("divider", "is_hidden"),
    [
        ("////////\n", True),
        ("/// ------ ///\n", True),
        ("\n////////\n\n", True),
        ("/// int old;\n", True),
        ("// ------\n", False),
        ("/* ---- */\n", False),
    ],
)
@pytest.mark.parametrize("comment", ["/** Runs. */\n", "/// Runs.\n\n"])
def test_divider_below_javadoc(annotate_with, comment, divider, is_hidden):
    source = build_class(f"{comment}{divider}public void run() {{ f(); g(); }}")
    expected = ["has Javadoc, but javadoc reads the /// line below it instead"] * is_hidden
    assert list_predicates(source) == expected
    assert not annotate_with("it", source.encode(), complete=True).comments


def test_divider_above_javadoc_hides_nothing():
    assert not list_predicates(build_class("////////\n/** Runs. */\npublic void run() {}"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("trailing_comment", "expected"),
    [("//// the count", "/** It. */"), ("// see file:///a", "/// It."), ("", "/// It.")],
)
def test_new_comment_does_not_join_slashes_above(
    annotate_with, trailing_comment, expected, line_end
):
    source = f"/// A class.\nclass A {{\n/// Count.\nint n; {trailing_comment}\nclass B {{}}\n}}"
    [comment] = annotate_with("it", source.replace("\n", line_end).encode()).comments
    assert comment.text == expected


@pytest.mark.parametrize(
    ("class_annotation", "field_annotation", "stale_count"),
    [
        ("", "@Getter @Setter", 0),
        ("", "@lombok.With", 0),
        ("@Data", "", 0),
        ("@Builder(toBuilder = true)", "", 0),
        ("@Deprecated", "@Inject", 2),
    ],
)
def test_lombok_moves_field_tags(class_annotation, field_annotation, stale_count):
    field = build_javadoc("Height.", "@param height the new height", "@return the height")
    field += f"{field_annotation} public int height;"
    source = f"/** A. */ {class_annotation} public class A {{\n{field}\n}}"
    rules = [finding.rule for finding in check_file(parse_java(source.encode()), SETTINGS).findings]
    assert rules == ["stale-tag"] * stale_count
