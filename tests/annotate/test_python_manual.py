import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("src").mkdir()
    Path("src/Cut.java").write_text("class Cut {\n")
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], {})
    printed = capsys.readouterr().out
    assert printed.count("/**") == 2
    assert printed.endswith("src/Cut.java:1: syntax error: the braces do not match\n")
