"""The acceptance test and the thresholds of an adapted model."""

from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.artifacts.manifest import RULES_ONLY, THRESHOLD_KINDS
from glossator.java.sites import Kind
from glossator.training.finetuning.evaluation import (
    MIN_ITEM_COUNT,
    ItemScore,
    compare_scores,
    get_rejection_reason,
)
from glossator.training.finetuning.thresholds import raise_thresholds

BASE_THRESHOLDS = {**dict.fromkeys(THRESHOLD_KINDS, 0.6), "snippet": None}


def repeat_score(count, confidence, chrf, kind=Kind.METHOD, has_exemplar=False):
    return [ItemScore(kind, has_exemplar, confidence, chrf)] * count


def test_threshold_rises_to_the_lowest_value_that_keeps_the_score():
    before = repeat_score(30, 0.7, 0.5) + repeat_score(30, 0.3, 0.1)
    after = (
        repeat_score(20, 0.9, 0.75) + repeat_score(20, 0.8, 0.375) + repeat_score(20, 0.7, 0.125)
    )
    assert raise_thresholds(BASE_THRESHOLDS, before, after)["method"] == 0.8


def test_better_model_keeps_its_thresholds_and_disabled_kinds():
    before = repeat_score(30, 0.7, 0.5) + repeat_score(30, 0.7, 0.5, Kind.SNIPPET)
    after = repeat_score(30, 0.9, 1.0) + repeat_score(30, 0.9, 1.0, Kind.SNIPPET)
    thresholds = raise_thresholds(BASE_THRESHOLDS, before, after)
    assert (thresholds["method"], thresholds["snippet"]) == (0.6, None)


def test_rules_only_threshold_is_unchanged():
    before, after = (repeat_score(30, confidence, 0.5, Kind.SNIPPET) for confidence in (0.7, 0.9))
    assert (
        raise_thresholds(BASE_THRESHOLDS | {"snippet": RULES_ONLY}, before, after)["snippet"]
        == RULES_ONLY
    )


def test_kind_is_disabled_if_only_a_few_items_score_well():
    after = repeat_score(3, 0.99, 1.0) + repeat_score(27, 0.9, 0.2)
    assert raise_thresholds(BASE_THRESHOLDS, repeat_score(30, 0.7, 0.5), after)["method"] is None


def test_tags_and_rare_kinds_discount_the_confidence_gain():
    thresholds = raise_thresholds(
        BASE_THRESHOLDS, repeat_score(30, 0.7, 0.5), repeat_score(30, 0.85, 0.6)
    )
    assert (thresholds["tag"], thresholds["field"]) == (0.8, 0.8)


def test_rare_kinds_are_measured_together():
    kinds = (Kind.TYPE, Kind.FIELD)
    before = [score for kind in kinds for score in repeat_score(12, 0.8, 0.5, kind)]
    after = [
        score
        for kind in kinds
        for score in repeat_score(6, 0.9, 0.5, kind) + repeat_score(6, 0.7, 0.25, kind)
    ]
    thresholds = raise_thresholds(BASE_THRESHOLDS, before, after)
    assert (thresholds["type"], thresholds["field"], thresholds["tag"]) == (0.9, 0.9, 0.6)


def test_items_with_exemplars_do_not_move_a_threshold():
    plain = repeat_score(30, 0.7, 0.5)
    before, after = (plain + repeat_score(30, 0.9, chrf, has_exemplar=True) for chrf in (1.0, 0.0))
    assert raise_thresholds(BASE_THRESHOLDS, before, after) == BASE_THRESHOLDS


@given(st.randoms(use_true_random=True), st.integers(1, 300), st.floats(0, 1))
def test_no_threshold_falls_and_accepted_items_keep_their_score(rng, count, threshold):
    kinds = rng.choices(list(Kind), [5, 1, 1, 1, 1], k=count)
    before, after = (
        [ItemScore(kind, False, round(rng.random(), 4), rng.random()) for kind in kinds]
        for _ in range(2)
    )
    thresholds = raise_thresholds(
        {**dict.fromkeys(THRESHOLD_KINDS, threshold), "snippet": None}, before, after
    )
    assert thresholds["snippet"] is None
    for kind, raised in thresholds.items():
        assert raised is None or threshold <= raised <= 1
        old = [
            score.chrf for score in before if score.kind == kind and score.confidence >= threshold
        ]
        if raised is not None and len(old) >= MIN_ITEM_COUNT:
            new = [
                score.chrf for score in after if score.kind == kind and score.confidence >= raised
            ]
            assert fmean(new) >= fmean(old)


@pytest.mark.parametrize(
    ("plain_chrf", "exemplar_chrf", "exemplar_count", "expected"),
    [
        (0.6, 0.6, 30, None),
        (0.5, 0.6, 30, "the adapted model is no better than the base model"),
        (0.4, 0.9, 30, "the adapted model is no better than the base model"),
        (0.9, 0.4, 30, "the adapted model is worse on headers with an exemplar"),
        (0.9, 0.4, 3, None),
    ],
)
def test_rejection_reason(plain_chrf, exemplar_chrf, exemplar_count, expected):
    before, after = (
        repeat_score(30, 0.7, one) + repeat_score(exemplar_count, 0.7, other, has_exemplar=True)
        for one, other in ((0.5, 0.5), (plain_chrf, exemplar_chrf))
    )
    assert get_rejection_reason(compare_scores(before, after)) == expected


def test_gain_whose_interval_includes_zero_is_rejected():
    comparisons = compare_scores(
        repeat_score(30, 0.7, 0.5), repeat_score(16, 0.7, 0.8) + repeat_score(14, 0.7, 0.2)
    )
    gain = comparisons["all comments"].gain
    assert gain.low < 0 < gain.score
    assert "interval includes 0" in get_rejection_reason(comparisons)
