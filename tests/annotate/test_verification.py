import pytest

from glossator import SourceError
from glossator.edit import rendering
from glossator.edit.verification import assert_code_unchanged
from glossator.project.source_file import DecodedSource

LINES = [
    "class Note {\n",
    "    /* kept\n",
    "       whole */\n",
    '    String text = """\n',
    "        dear  reader\n",
    '        """;\n',
    "    // last\n",
    "    int size;\n",
    "}\n",
]
TEXT = "".join(LINES)
SOURCE = DecodedSource.decode(TEXT.encode())
VALID_COMMENT = "    /** The size. */\n"


def insert_comment(index, comment):
    return "".join([*LINES[:index], comment, *LINES[index:]])


@pytest.mark.parametrize("index", [0, 1, 3, 6, 7, 8, 9])
def test_safety_check_accepts_a_comment_between_tokens(index):
    assert (
        assert_code_unchanged(
            SOURCE, insert_comment(index, VALID_COMMENT).encode(), [VALID_COMMENT]
        )
        is None
    )


@pytest.mark.parametrize(
    ("index", "comment"),
    [
        pytest.param(2, "    // Inside.\n", id="in a comment"),
        pytest.param(4, VALID_COMMENT, id="in a text block"),
        pytest.param(7, "    int more;\n", id="code"),
        pytest.param(7, "    /** Ends */ int more; /* early. */\n", id="ends early"),
        pytest.param(1, "    /** Never ends.\n", id="never ends"),
        pytest.param(7, "    // A \\u000a int more;\n", id="escaped line end"),
        pytest.param(7, "    // In C:\\users.\n", id="malformed escape"),
        pytest.param(7, "    // A \r int more;\n", id="bare CR"),
        pytest.param(7, "    // No line end.", id="comments out the next line"),
        pytest.param(7, "    /** Part of a line. */", id="not a whole line"),
        pytest.param(7, "    /** @deprecated */\n", id="changes the class file"),
    ],
)
def test_safety_check_rejects_a_bad_insertion(index, comment):
    with pytest.raises(SourceError, match="cannot prove"):
        assert_code_unchanged(SOURCE, insert_comment(index, comment).encode(), [comment])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int size", "long size"),
        ("int size", "int  size"),
        ("dear  reader", "dear reader"),
        ("// last", "// Last"),
        ("    // last\n", ""),
        ("    // last\n", "    // last\n    // undeclared\n"),
        ("size;\n", "size;\r\n"),
        (VALID_COMMENT, ""),
    ],
)
def test_safety_check_rejects_any_other_change(old, new):
    with pytest.raises(SourceError, match="cannot prove"):
        assert_code_unchanged(
            SOURCE, insert_comment(7, VALID_COMMENT).replace(old, new).encode(), [VALID_COMMENT]
        )


def test_output_of_a_faulty_renderer_is_never_written(glossator, monkeypatch, tmp_path):
    monkeypatch.setattr(
        rendering, "render_javadoc", lambda *_: ["/** Ends */ int more; /* early. */"]
    )
    path = tmp_path / "Note.java"
    path.write_text("public class Note {}\n")
    [result] = glossator.annotate_files(path, min_confidence=0)
    result.write()
    assert "cannot prove" in result.annotation.problems[0].cause
    assert path.read_text() == "public class Note {}\n"
