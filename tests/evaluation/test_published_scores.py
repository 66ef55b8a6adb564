"""Checks the metrics and the readers against other systems' published outputs and scores."""

import json
from pathlib import Path

import pytest

from glossator.backends.baselines import build_name_summary
from glossator.corpus.readers import read_examples, read_lines
from glossator.edit.rendering import format_sentence
from glossator.evaluation.metrics import metrics
from glossator.evaluation.pairs import read_pairs
from glossator.evaluation.scoring import compute_item_statistics

BENCHMARKS = Path(__file__).parents[3] / "shared" / "benchmarks"
SAMPLE = BENCHMARKS / "codexglue" / "java-test-1000.jsonl"
pytestmark = pytest.mark.skipif(not BENCHMARKS.is_dir(), reason="needs the public benchmarks")


def compute_scores(outputs, references, names=("bleu-cn", "chrf")):
    return [
        metric.compute_score(compute_item_statistics(metric, outputs, references).sum(axis=0))
        for metric in metrics(names).values()
    ]


def read_column(name):
    return [json.loads(line)[name] for line in read_lines(SAMPLE)]


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("code-nn", [26.04, 33.07, 28.35, 33.27]),
        ("deepcom", [12.14, 21.18, 16.05, 21.40]),
        ("ast-attendgru", [27.11, 31.99, 27.66, 32.16]),
        ("rencos", [41.01, 46.76, 42.41, 46.84]),
    ],
)
def test_tl_codesum_outputs_reproduce_published_scores(system, expected):
    directory = BENCHMARKS / "tl-codesum" / "outputs"
    pairs = read_pairs(directory / f"{system}.txt", directory / "references.txt")
    actual = compute_scores(*pairs, ["bleu", "bleu-cn", "bleu-method-4", "bleu-add-1"])
    assert actual == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("system", "published", "formatted"),
    [
        ("codebert", [19.13, 33.3], [20.48, 33.47]),
        ("codet5_base", [19.50, 36.1], [20.44, 36.21]),
        ("codex_10_shot", [21.89, 38.9], [22.8, 38.94]),
    ],
)
def test_codexglue_outputs_reproduce_published_scores(system, published, formatted):
    pairs = read_column(system), read_column("reference")
    assert compute_scores(*pairs) == pytest.approx(published, abs=0.05)
    sentences = ([format_sentence(text) for text in texts] for texts in pairs)
    assert compute_scores(*sentences) == pytest.approx(formatted, abs=0.05)


def test_codexglue_sample_is_fully_read_and_name_rule_score_is_stable():
    examples = list(read_examples(SAMPLE, lambda *problem: pytest.fail(str(problem))))
    assert len({example.project for example in examples}) == 128
    outputs = [format_sentence(build_name_summary(example.excerpt)) for example in examples]
    assert compute_scores(outputs, read_column("reference")) == pytest.approx(
        [15.84, 25.23], abs=0.05
    )


def test_tl_codesum_is_read_except_for_unsupported_identifiers():
    path, problems = BENCHMARKS / "tl-codesum" / "test.token.code", []
    examples = list(read_examples(path, lambda _, problem: problems.append(problem)))
    lines = list(read_lines(path))
    assert len(examples) + len(problems) == 8714
    assert [problem for problem in problems if "\N{CENT SIGN}" not in lines[problem.line - 1]] == []
