"""`explain --format html`, from the real command, in a real browser."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

from glossator.generation.generator import Attention
from glossator.review.explanations import render_explanation_page

SOURCE = """\
class Gate {
    void open(int width) {
        String label = "</script><img src=x>"; // <!-- \u202e
        int unused = 0;
        show(label);
    }
}
"""


@pytest.fixture
def open_page(tab, tmp_path):
    def open_page(page):
        (tmp_path / "why.html").write_bytes(page)
        tab.goto((tmp_path / "why.html").as_uri())
        return tab.locator("article")

    return open_page


def test_the_page_shows_the_code_the_context_and_the_attention(run, glossator, open_page, tmp_path):
    (tmp_path / "<i>.java").write_bytes(SOURCE.replace("\n", "\r\n").encode())
    result = run("explain", "<i>.java:5", "<i>.java:7", "<i>.java:2", "--format=html", cwd=tmp_path)
    assert (result.returncode, result.stderr.split(b": ")[0]) == (2, b"<i>.java:7")
    articles, expected = open_page(result.stdout), glossator.explain(SOURCE, 5, detailed=True)
    assert articles.locator("h2").all_inner_texts() == [
        "<i>.java:5: snippet in open, lines 5-5",
        "<i>.java:2: method open, lines 2-6",
    ]
    article = articles.first
    assert article.locator(".context code").all_inner_texts() == [
        '    String label = "</script><img src=x>"; // <!-- [U+202E]'
    ]
    assert article.locator(".added + .described code").inner_text() == "    show(label);"
    assert article.locator(".added code").first.inner_text().startswith("    // ")
    source, output, _ = expected.detail.attention
    assert article.locator("thead th").all_text_contents() == source
    assert article.locator("tbody th").all_text_contents() == output
    assert "label" in source
    assert articles.locator("img, i").count() == 0


def test_wrapped_heat_map_shades_cells_by_weight(glossator, open_page):
    explanation = glossator.explain(SOURCE, 2, detailed=True)
    weights = [[0.0] * 70, [0.0] * 70]
    weights[1][68:] = 0.2, 0.8
    attention = Attention([f"in{index}" for index in range(70)], ["a", "b"], weights)
    entries = [
        ("", replace(explanation, detail=replace(explanation.detail, attention=variant)), [])
        for variant in (attention, Attention([], [], []))
    ]
    articles = open_page(b"".join(render_explanation_page(entries)))
    cells = articles.locator("tbody td").evaluate_all(
        "cells => cells.map(cell => [cell.title, getComputedStyle(cell).backgroundColor])"
    )
    lightness = {title: float(color.removeprefix("oklab(").split()[0]) for title, color in cells}
    assert len(lightness) == 140
    assert sorted(lightness, key=lightness.get)[:2] == ["b ← in69: 80.0%", "b ← in68: 20.0%"]
    assert "has no attention weights" in articles.last.inner_text()


def test_detail_is_computed_only_on_request(glossator):
    detailed = glossator.explain(SOURCE, 5, detailed=True)
    assert glossator.explain(SOURCE, 5) == replace(detailed, detail=None)


def test_page_does_not_need_the_train_extra(tmp_path):
    (tmp_path / "Gate.java").write_text(SOURCE, "utf-8")
    script = (
        "import sys; from glossator.cli.app import _TRAIN_EXTRA_MODULES; "
        "from glossator.cli.main import main; "
        "sys.modules.update(dict.fromkeys(_TRAIN_EXTRA_MODULES)); main()"
    )
    command = [sys.executable, "-c", script, "explain", "Gate.java:2", "--format=html"]
    assert subprocess.check_output(command, cwd=tmp_path).endswith(b"</html>\n")


def test_a_page_is_not_printed_to_a_terminal():
    controller_fd, terminal_fd = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "glossator", "explain", "Gate.java:2", "--format=html"]
    with os.fdopen(controller_fd), os.fdopen(terminal_fd) as output:
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
    assert (result.returncode, b"add > page.html" in result.stderr) == (2, True)
