"""The language server offers each repair of `check` as a quick fix."""

import pytest
from editor import COMMAND_CAPABILITIES, RESOLVE_CAPABILITIES, Editor
from lsprotocol import types

SOURCE = """\
/** A cart. */
public class Cart {
  /**
   * Adds 😀 items.
   *
   * @param amount how many 😀 to add
   * @return nothing
   */
  public void add(int count) {}

  public int size;

  private Cart() {}
}
""".replace("\n", "\r\n")
TITLES = ["Change @param amount to count", "Remove @return"]


@pytest.mark.parametrize(
    ("capabilities", "encoding"),
    [(RESOLVE_CAPABILITIES, "utf-16"), (COMMAND_CAPABILITIES, "utf-8")],
)
def test_quick_fixes_repair_the_document(tmp_path, capabilities, encoding):
    (tmp_path / ".glossator.toml").write_text('baseline = "known.txt"')
    baseline = "# Glossator baseline, format 1\nCart#add(int) stale-tag @return\n"
    (tmp_path / "known.txt").write_text(baseline)
    with Editor(capabilities=capabilities, encoding=encoding) as editor:
        uri = editor.open_document((tmp_path / "Cart.java").as_uri(), SOURCE)
        diagnostics = editor.wait_for_diagnostics(uri)
        assert [item.severity for item in diagnostics if item.code == "stale-tag"] == [
            types.DiagnosticSeverity.Error,
            types.DiagnosticSeverity.Hint,
        ]
        actions = editor.list_actions(uri, "add(int", diagnostics=diagnostics, only=["quickfix"])
        # No action adds a second tag for the renamed parameter.
        assert [action.title for action in actions] == TITLES
        if isinstance(actions[0], types.CodeAction):
            assert [item.message for item in actions[0].diagnostics] == [diagnostics[0].message]
        assert TITLES[0] not in [action.title for action in editor.list_actions(uri, "int size")]
        editor.run_action(actions[0])
        editor.run_action(editor.list_actions(uri, "@return")[0])
        expected = SOURCE.replace("amount", "count").replace("   * @return nothing\r\n", "")
        assert editor.texts[uri] == expected
        assert editor.get_marked_text(uri) == [("missing-comment", "size")]

        (tmp_path / ".glossator.toml").write_text('ignore = ["missing-coment"]')
        editor.save_document(uri)
        assert editor.get_marked_text(uri) == [("missing-comment", "size")]
        assert "did you mean 'missing-comment'?" in editor.messages[-1]
