from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.evaluation.metrics import metrics
from glossator.evaluation.scoring import compute_item_statistics
from glossator.evaluation.significance import (
    build_score_table,
    compute_cliffs_delta,
    compute_wilcoxon_p,
    get_effect_label,
)

SMALL_SAMPLES = st.lists(st.integers(-4, 4), min_size=1, max_size=7)


def build_table(name, references, **outputs):
    selected = metrics([name])
    rows = {
        system: compute_item_statistics(selected[name], texts, references)
        for system, texts in outputs.items()
    }
    return build_score_table(selected, {name: rows})


@given(SMALL_SAMPLES)
def test_wilcoxon_p_matches_exact_permutation_test(differences):
    nonzero = [value for value in differences if value]
    sizes = sorted(map(abs, nonzero))
    ranks = [sizes.index(abs(value)) + (sizes.count(abs(value)) + 1) / 2 for value in nonzero]
    observed = abs(np.dot(np.sign(nonzero), ranks))
    extreme = [
        abs(np.dot(signs, ranks)) >= observed for signs in product((-1, 1), repeat=len(nonzero))
    ]
    assert compute_wilcoxon_p(differences) == pytest.approx(np.mean(extreme))


def test_floating_point_error_counts_as_tie():
    assert compute_wilcoxon_p([0.1 + 0.2 - 0.3] * 30) == 1
    assert compute_cliffs_delta([0.1 + 0.2], [0.3]) == 0


@given(SMALL_SAMPLES, SMALL_SAMPLES)
def test_cliffs_delta_counts_all_pairs(one, other):
    signs = [np.sign(a - b) for a, b in product(one, other)]
    assert compute_cliffs_delta(one, other) == pytest.approx(np.mean(signs))


def test_effect_labels_change_at_thresholds():
    assert [
        get_effect_label(value) for value in (0, 0.146, 0.147, -0.329, 0.33, 0.473, 0.474, -1)
    ] == [label for label in ("negligible", "small", "medium", "large") for _ in range(2)]


def test_paired_interval_matches_normal_approximation():
    rng = np.random.default_rng(3)
    base = rng.uniform(0, 0.9, 400)
    gain = rng.normal(0.01, 0.02, 400)
    rows = {"a": base, "b": base + gain}
    rows = {system: np.column_stack([value, np.ones(400)]) for system, value in rows.items()}
    table = build_score_table(metrics(["chrf"]), {"chrf": rows})
    difference, margin = table.differences["chrf"]["b"], 1.96 * 100 * gain.std() / 20
    assert difference.difference == pytest.approx(100 * gain.mean(), abs=1e-4)
    assert [
        difference.difference - difference.low,
        difference.high - difference.difference,
    ] == pytest.approx([margin, margin], rel=0.15)
    # The two scores' intervals overlap, although the paired difference is significant.
    assert table.scores["chrf"]["b"].low < table.scores["chrf"]["a"].high
    assert (difference.low > 0, difference.p < 1e-6, difference.effect) == (
        True,
        True,
        "negligible",
    )


def test_identical_systems_have_zero_difference():
    table = build_table("rouge-l", ["a b", "c d"], one=["a", "c d"], other=["a", "c d"])
    assert table.format_rows()[2][3:] == ["+0.00 [+0.00, +0.00]", "1.0000", "+0.000 negligible"]


def test_corpus_bleu_has_interval_but_no_rank_tests():
    difference = build_table("bleu", ["a b c d"], one=["x"], other=["a b c d"]).differences["bleu"][
        "other"
    ]
    assert (difference.difference, difference.low, difference.p, difference.delta) == (
        100,
        100,
        None,
        None,
    )


def test_unscored_items_are_not_paired():
    name, references = "setransformer-bleu", ["a b c d"] * 8
    table = build_table(
        name, references, one=references, some=["a"] * 7 + references[:1], none=["a"] * 8
    )
    assert [(value.p, value.delta) for value in table.differences[name].values()] == [
        (1, 0),
        (None, None),
    ]
