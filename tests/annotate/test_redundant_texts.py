SOURCE = """\
import java.io.IOException;
import java.nio.file.*;
import java.util.*;
public class Tank {
    private final Map<String, Integer> levels = new HashMap<>();
    public void clear() { levels.clear(); }
    public void writeTo(Path file) throws IOException { Files.write(file, levels.keySet()); }
    public void addLevel(String name, int level) { levels.merge(name, level, Integer::sum); }
}
"""


def test_comment_repeats_no_sentence_and_names_no_library_callee(glossator):
    annotation = glossator.annotate(SOURCE, min_confidence=0)
    texts = {comment.name: comment.text for comment in annotation.comments}
    assert texts["clear"].strip() == "/** Clears the levels. */"
    assert texts["writeTo"].count("Writes") == 1
    assert "passed to" not in texts["addLevel"]
    assert not glossator.annotate(annotation.text, min_confidence=0, complete=True).comments
