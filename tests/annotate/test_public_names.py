"""Pins the Python names that are also JSON keys, stored array names or documented API."""

import json
from inspect import signature
from pathlib import Path

import numpy as np
import pytest

import glossator as package

SOURCE = "public class Gate {\n    public int open(int angle) {\n        return angle;\n    }\n}\n"
COMMENT_KEYS = [
    "path",
    "line",
    "end_line",
    "kind",
    "name",
    "summary",
    "confidence",
    "text",
    "source",
    "informative",
    "action",
]


@pytest.fixture
def source_path(tmp_path):
    path = tmp_path / "Gate.java"
    path.write_text(SOURCE)
    return path


def test_annotate_json_keys(run, source_path):
    result = run("annotate", "--min-confidence=0", "--format=json", source_path)
    assert [list(json.loads(line)) for line in result.stdout.splitlines()] == [COMMENT_KEYS] * 2


def test_explain_json_keys(run, source_path):
    record = json.loads(run("explain", "--format=json", f"{source_path}:2").stdout)
    assert list(record) == [*COMMENT_KEYS, "location", "context_lines", "truncated_at"]


def test_package_exports():
    expected = (
        "Annotation Comment Explanation FileAnnotation Glossator GlossatorError LlmClient "
        "LlmSettings Location Problem SourceError TypeOverview"
    )
    assert [getattr(package, name).__name__ for name in package.__all__] == expected.split()


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("annotate", "source"),
        ("annotate_files", "paths exclude omit since on_skip"),
        ("explain", "source lines encoding width detailed min_confidence"),
        ("explain_locations", "locations encoding width detailed min_confidence"),
    ],
)
def test_documented_parameter_names(method, expected):
    assert signature(getattr(package.Glossator, method)).parameters.keys() >= set(expected.split())


def test_documented_attribute_names(glossator, source_path):
    results = glossator.annotate_files(source_path, min_confidence=0)
    [result] = results
    comment = result.annotation.comments[0]
    explanation = glossator.explain(SOURCE, 2, detailed=True)
    documented = [
        (results, "patch_base"),
        (result, "path annotation diff name write"),
        (result.annotation, "text content comments diff held_back crowded skipped problems"),
        (comment, "line end_line kind name summary confidence text source insertions added_tags"),
        (comment.insertions[0], "offset content"),
        (explanation, "comment context_lines threshold source truncated_at"),
        (explanation, "alternatives exemplar detail"),
        (explanation.detail, "code line attention"),
        (explanation.detail.attention, "source output weights"),
        (package.Location.parse("Gate.java:2"), "path first last"),
    ]
    for instance, names in documented:
        assert set(dir(instance)) >= set(names.split())


def test_placement_model_array_names():
    with np.load(Path(package.__file__).with_name("annotate") / "placer.npz") as arrays:
        assert list(arrays) == ["measures", "limits", "leaves", "words", "threshold"]
