"""`informative` applies to the action for the whole file, and not to one for a declaration."""

from editor import Editor

SOURCE = """\
public class Tank {
    public void stop() { a(); b(); }

    public void drain(int litres) {
        if (litres < 0) throw new IllegalArgumentException();
    }
}
"""


def test_file_action_writes_only_informative_comments(glossator, tmp_path):
    (tmp_path / ".glossator.toml").write_text("informative = true\n")
    expected = glossator.annotate(SOURCE, informative=True)
    assert [comment.name for comment in expected.comments] == ["drain"]
    with Editor() as editor:
        uri = editor.open_document((tmp_path / "Tank.java").as_uri(), SOURCE)
        editor.run_action(editor.list_actions(uri, "stop(")[-1])
        assert editor.texts[uri] == expected.text
        editor.run_action(editor.list_actions(uri, "stop(")[0])
        assert "*/\n    public void stop" in editor.texts[uri]
