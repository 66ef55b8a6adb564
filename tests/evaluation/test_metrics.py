import math
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.errors import GlossatorError
from glossator.evaluation.metrics import compute_lcs_length, metrics
from glossator.evaluation.scoring import bootstrap_score, compute_item_statistics, score_outputs

WITHOUT_WORDNET = [
    *("bleu", "bleu-1", "bleu-2", "bleu-3", "bleu-4", "bleu-cn", "bleu-add-1", "bleu-method-4"),
    *("chrf", "rouge-l", "setransformer-bleu", "scgen-meteor", "scgen-rouge-l"),
    *(f"scgen-bleu-{order}" for order in (1, 2, 3, 4)),
]
METRICS = metrics(WITHOUT_WORDNET)
WORDS = st.lists(st.sampled_from("abcd"), max_size=80)


def compute_score(name, outputs, references):
    metric = metrics([name])[name]
    return metric.compute_score(compute_item_statistics(metric, outputs, references).sum(axis=0))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # Of 5, 4, 3 and 2 n-grams, 4, 2, 1 and 0 match; the reference has 6 tokens.
        ("bleu", 0),
        ("bleu-1", math.exp(1 - 6 / 5) * 4 / 5),
        ("bleu-2", math.exp(1 - 6 / 5) * (4 / 5 * 2 / 4) ** (1 / 2)),
        ("bleu-3", math.exp(1 - 6 / 5) * (4 / 5 * 2 / 4 * 1 / 3) ** (1 / 3)),
        ("bleu-cn", math.exp(1 - 7 / 6) * (4 / 5 * 3 / 5 * 2 / 4 * 1 / 3) ** (1 / 4)),
        ("scgen-bleu-1", math.exp(1 - 6 / 5) * 5 / 6),
        ("scgen-bleu-4", math.exp(1 - 6 / 5) * (5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** (1 / 4)),
        ("rouge-l", 2.44 * (4 / 5) * (4 / 6) / (4 / 6 + 1.44 * 4 / 5)),
        ("scgen-rouge-l", 10_001 * (4 / 5) * (4 / 6) / (4 / 6 + 10_000 * 4 / 5)),
        ("scgen-meteor", (1 - 0.5 * (2 / 4) ** 3) / (0.9 * 6 / 4 + 0.1 * 5 / 4)),
    ],
)
def test_metric_matches_worked_example(name, expected):
    actual = compute_score(name, ["Opens the red gate."], ["opens the red garden door ."])
    assert actual == pytest.approx(100 * expected, abs=1e-6)


@pytest.mark.parametrize("name", WITHOUT_WORDNET)
def test_metric_spans_zero_to_hundred(name):
    text = "counts the parcels that wait in the depot"
    assert compute_score(name, [text], [text]) == pytest.approx(100, abs=0.1)
    assert compute_score(name, [""], [text]) == 0
    assert compute_score(name, ["zz zz zz zz"], [text]) == 0


def test_distinct_metrics_have_distinct_signatures():
    signatures = [metric.signature for name, metric in METRICS.items() if name != "bleu-4"]
    assert len(set(signatures)) == len(signatures)
    assert METRICS["bleu-4"].signature == METRICS["bleu"].signature


def test_paper_metrics_truncate_references():
    words = [f"w{index}" for index in range(40)]
    for name, max_length in (
        ("setransformer-bleu", 30),
        ("scgen-bleu-4", 20),
        ("scgen-rouge-l", 20),
    ):
        assert compute_score(
            name, [" ".join(words[:max_length])], [" ".join(words)]
        ) == pytest.approx(100)
        assert compute_score(name, [" ".join(words[: max_length - 1])], [" ".join(words)]) < 99


@pytest.mark.parametrize(
    ("preset", "expected", "form"),
    [("glossator", False, ""), ("rnn", False, "sub-words"), ("scgen", True, "lemmas|simplemma")],
)
def test_preset_normalizes_text_before_scoring(preset, expected, form):
    metric, reference = metrics(["rouge-l"], preset)["rouge-l"], "Returns the maxItems."
    assert (
        metric.compute_score(metric.compute_statistics("return the max item", reference)) == 100
    ) == expected
    assert (
        metric.compute_score(metric.compute_statistics("returns the max items", reference)) == 100
    ) == bool(form)
    assert metric.signature.partition("|form:")[2].partition(":")[0] == form


def test_setransformer_bleu_skips_short_outputs():
    outputs, references = ["a b c d", "x y"], ["a b c d", "e f g h"]
    assert compute_score("setransformer-bleu", outputs, references) == pytest.approx(100)
    assert compute_score("bleu-method-4", outputs, references) == pytest.approx(50)


@pytest.mark.skipif(
    not Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet")).is_dir(), reason="needs WordNet"
)
def test_meteor_matches_stems_and_synonyms():
    pair = ["stops the car"], ["stopped the auto"]
    assert compute_score("meteor", *pair) == pytest.approx(100 * (1 - 0.5 / 27))
    assert compute_score("scgen-meteor", *pair) == pytest.approx(100 / 6)
    assert "wordnet-3." in metrics(["meteor"])["meteor"].signature


def test_meteor_without_wordnet_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    with pytest.raises(GlossatorError, match="install wordnet-base"):
        metrics(["meteor"])


@given(WORDS, WORDS)
def test_lcs_length_matches_dynamic_programming(first, second):
    row = [0] * (len(second) + 1)
    for word in first:
        previous_row, row = row, [0]
        for index, candidate in enumerate(second):
            row.append(
                previous_row[index] + 1
                if word == candidate
                else max(previous_row[index + 1], row[-1])
            )
    assert compute_lcs_length(first, second) == row[-1]


@given(st.text(max_size=30), st.text(max_size=30))
def test_any_text_scores_between_zero_and_hundred(output, reference):
    for metric in METRICS.values():
        assert 0 <= metric.compute_score(metric.compute_statistics(output, reference)) <= 100 + 1e-9


def test_bootstrap_interval_matches_normal_approximation():
    values = np.random.default_rng(7).random(900)
    rows = np.column_stack([values, np.ones(900)])
    actual, margin = bootstrap_score(METRICS["chrf"], rows), 196 * values.std() / 30
    assert actual.score == pytest.approx(100 * values.mean(), abs=1e-3)
    assert actual.high - actual.score == pytest.approx(margin, rel=0.1)
    assert actual.score - actual.low == pytest.approx(margin, rel=0.1)
    assert actual == bootstrap_score(METRICS["chrf"], rows)


def test_corpus_metric_is_resampled_at_corpus_level():
    actual = score_outputs(
        METRICS["bleu-1"], ["a b c d e f g h i", "x"], ["a b c d e f g h i", "y"]
    )
    assert (actual.low, actual.score, actual.high) == (0, 90, 100)
