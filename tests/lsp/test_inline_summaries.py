"""The server writes the same summary of a loop as `annotate`."""

import pytest
from editor import Editor

SOURCE = """\
class Depot {
    private void report(List<Job> jobs) {
        begin();

        int count = 0;
        for (Job job : jobs) {
            if (job.isDue()) count++;
        }
        print(count);
        end();
    }
}
"""


@pytest.mark.parametrize("title", ["selected statements", "file"])
def test_code_action_matches_annotate(glossator, tmp_path, title):
    expected = glossator.annotate(SOURCE).text
    assert "        // Count the jobs that are due.\n        int count = 0;" in expected
    with Editor() as editor:
        uri = editor.open_document((tmp_path / "Depot.java").as_uri(), SOURCE)
        actions = editor.list_actions(uri, "int count", "count++;\n        }")
        [action] = (action for action in actions if title in action.title)
        editor.run_action(action)
        assert editor.texts[uri] == expected
