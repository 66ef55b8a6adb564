"""`explain FILE --format html`, from the real command, in a real browser."""

from itertools import combinations

SOURCE = """\
/** A gate &lt;img src=x onerror=alert(1)&gt; &lt;/script&gt;. */
class Gate {
    private int width;
    void open(int n) { if (n < 0) throw new IllegalArgumentException(); widen(n); Log.add(); }
    void close() { narrow(); }
    private void widen(int n) { width += n; narrow(); }
    private void narrow() { if (width-- > 0) widen(0); }
}
class Log { static void add() { add(); } }
"""


def test_the_page_shows_state_entry_points_calls_and_users(run, tab, tmp_path):
    (tmp_path / "Gate.java").write_text(SOURCE)
    page_path = tmp_path / "gate.html"
    page_path.write_bytes(run("explain", "Gate.java", "--format=html", cwd=tmp_path).stdout)
    tab.goto(page_path.as_uri())
    gate, log = tab.locator("article").all()
    assert "A gate <img src=x onerror=alert(1)> </script>." in gate.inner_text()
    rows = [" ".join(text.split()) for text in gate.locator("tbody tr").all_inner_texts()]
    assert rows[0] == "int width widen, narrow"
    assert rows[1].endswith("changes width IllegalArgumentException if n is negative")
    assert " ".join(log.locator("tbody tr").last.inner_text().split()) == "Gate Gate.java:4 add"

    nodes = gate.locator(".node")
    names = nodes.locator("text").all_text_contents()
    boxes = dict(zip(names, (node.bounding_box() for node in nodes.all()), strict=True))
    assert sorted(boxes) == ["Log", "close", "narrow", "open", "widen"]
    assert boxes["open"]["x"] < boxes["widen"]["x"] < boxes["Log"]["x"]
    for one, other in combinations(boxes.values(), 2):
        assert one["x"] != other["x"] or abs(one["y"] - other["y"]) >= one["height"]
    nodes.nth(names.index("open")).hover()
    assert gate.locator(".edge.active").count() == 2
    nodes.nth(names.index("open")).click()
    assert tab.locator("tr:target").inner_text().startswith("void open(int n)")
