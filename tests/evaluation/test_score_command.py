import json
import os

import pytest

from glossator.errors import GlossatorError
from glossator.evaluation.pairs import read_pairs


@pytest.fixture
def write_files(tmp_path):
    def write(outputs, references):
        (tmp_path / "out.txt").write_bytes(outputs)
        (tmp_path / "ref.txt").write_bytes(references)
        return tmp_path / "out.txt", tmp_path / "ref.txt"

    return write


def test_default_metrics_do_not_require_wordnet(run, write_files, tmp_path):
    paths = write_files(b"Opens the red gate.\n", b"opens the red gate .\n")
    result = run("score", *paths, env=os.environ | {"WNSEARCHDIR": str(tmp_path)})
    rows = [line.split() for line in result.stdout.decode().splitlines()]
    assert result.returncode == 0
    assert [row[0] for row in rows] == ["bleu", "bleu-cn", "rouge-l", "chrf"]
    assert all(row[1:4] == ["100.00", "[100.00,", "100.00]"] and "|" in row[4] for row in rows)


def test_json_output_scores_empty_line_as_zero(run, write_files):
    paths = write_files(b"a b\n\n", b"a b\nc d\n")
    record = json.loads(run("score", *paths, "--metric", "ROUGE-L", "--format", "json").stdout)
    assert record.pop("signature").startswith("level:sentence|beta:1.2|")
    assert record == {"metric": "rouge-l", "items": 2, "score": 50, "low": 0, "high": 100}


def test_unknown_metric_error_lists_valid_names(run, write_files):
    result = run("score", *write_files(b"a", b"a"), "--metric", "blue")
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"--metric must be one of bleu, " in result.stderr
    assert b"got 'blue'" in result.stderr


@pytest.mark.parametrize(
    "content", [b"a\nb", b"\xef\xbb\xbfa\r\nb\r\n", b"a\rb\r", b"0\ta\n1\tb\n"]
)
def test_read_pairs_accepts_common_file_variations(write_files, content):
    assert read_pairs(*write_files(content, content)) == (["a", "b"], ["a", "b"])


@pytest.mark.parametrize(
    ("outputs", "references", "cause"),
    [
        (b"a\nb\n", b"a\n", r"out.txt has 2, and .*ref.txt has 1"),
        (b"", b"", "nothing to score"),
        (b"a\n\n", b"a\n\n", "ref.txt:2: the reference is empty"),
        (b"2\ta\n1\tb\n", b"1\tb\n2\ta\n", "out.txt:1: the id is 2, but 1 in"),
        (b"1\ta\nb\n", b"a\nb\n", "out.txt:2: expected an id and a tab"),
        (b'{"summary": "a"}\n', b"a\n", "out.txt: expected plain text, got JSON"),
        (b"caf\xe9\n", b"a\n", "out.txt: this is not UTF-8"),
    ],
)
def test_mismatched_files_are_rejected(write_files, outputs, references, cause):
    with pytest.raises(GlossatorError, match=cause):
        read_pairs(*write_files(outputs, references))
