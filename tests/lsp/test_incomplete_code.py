"""Diagnostics and code actions in a document that does not parse, as while it is typed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.check.rules import check_file
from glossator.lsp.document_analysis import DocumentAnalysis
from glossator.project.settings import Settings

SOURCE = """\
import java.util.List;

/** A shelf. */
public class Shelf
        implements Cloneable {
    public int first() {
        for (int i = 0;
             i < 2;
             i++) {
            first();
        }
        return 1;
    }

<>

    public void last(int one,
            int other) {
        List.of(one).forEach(
            each -> {
                first();
            });
    }
}
"""
MEMBER = """\
    @SuppressWarnings("unused")
    public String label(List<String> names, char mark) {
        String label = "{" + mark;
        for (String name : names) {
            if (name.isEmpty()) {
                label += '}';
            } else {
                label += name;
            }
        }
        return label;
    }"""
SETTINGS = Settings(visibility="private", ignore=("implicit-constructor",))


def find_names(text):
    """Returns the names of the declarations with a finding, and of those with a code action."""
    analysis = DocumentAnalysis(text.encode())
    reported = check_file(analysis.file, SETTINGS, analysis.undamaged_lines).findings
    return [finding.name for finding in reported], [
        site.name for site in analysis.find_undocumented_sites_in_range(1, 99)
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_other_members_are_analyzed_at_every_keystroke(ending):
    for length in range(MEMBER.index("{"), len(MEMBER) + 1):
        text = SOURCE.replace("<>", MEMBER[: length + 1]).replace("\n", ending)
        expected = ["first", "label", "last"] if length + 1 >= len(MEMBER) else ["first", "last"]
        assert find_names(text) == (expected, expected), text


@pytest.mark.parametrize("separator", ["\n\n", "\n"])
def test_incomplete_signature_does_not_hide_the_javadoc_below(separator):
    below = f"{separator}    /** The size. */\n    public int size;"
    for length in range(MEMBER.index("{")):
        text = SOURCE.replace("<>", MEMBER[:length] + below)
        analysis = DocumentAnalysis(text.encode())
        findings = check_file(
            analysis.file, Settings(visibility="private"), analysis.undamaged_lines
        ).findings
        missing = [finding.name for finding in findings if finding.rule == "missing-comment"]
        assert missing == find_names(text)[1] == ["first", "last"], text


def test_any_line_may_be_incomplete():
    for length in range(MEMBER.index("{"), len(MEMBER) - 6):
        text = SOURCE.replace("<>", MEMBER[:length] + MEMBER[MEMBER.index("\n", length) :])
        assert [name for name in find_names(text)[1] if name != "label"] == ["first", "last"], text


@given(st.lists(st.tuples(st.integers(0, 700), st.text("{}();\"'/*@é \n\ra", max_size=3))))
def test_error_recovery_only_replaces_bytes_with_spaces(typos):
    text = SOURCE.replace("<>", MEMBER)
    for index, typo in typos[:4]:
        text = text[:index] + typo + text[index + 1 :]
    data = text.encode()
    analysis = DocumentAnalysis(data)
    assert analysis.file or analysis.problems
    recovered = analysis.file.data if analysis.file else data
    assert all(
        new in (old, ord(" ")) for old, new in zip(data, recovered[: len(data)], strict=True)
    )


@pytest.mark.parametrize(
    "brace_index", [index for index, char in enumerate(MEMBER) if char in "{}"]
)
def test_any_brace_may_be_deleted(brace_index):
    reported, actionable = find_names(
        SOURCE.replace("<>", MEMBER[:brace_index] + MEMBER[brace_index + 1 :])
    )
    assert reported == actionable
    assert [name for name in actionable if name != "label"] == ["first", "last"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<>", "    /**\n     * Half a thought"),
        ("<>", "    /** @param gone a number */\n    void half(int gone) {"),
        ("List;", "List;\nimp"),
        ("List;", "List;\nimport java."),
        ("    }\n}\n", "    }\n"),
        ("    }\n}\n", "    }\n\n    void next() {"),
        ("    }\n}\n", "    }\n}\n}\n"),
    ],
)
def test_other_incomplete_text_causes_no_false_finding(old, new):
    expected = ["first", "last"]
    assert find_names(SOURCE.replace(old, new).replace("<>", "")) == (expected, expected)
