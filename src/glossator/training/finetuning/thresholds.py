"""Raises the thresholds of an adapted model.

The base model's thresholds come from labels of truth. chrF does not measure truth, and fine-tuning
makes a model overconfident, so no threshold is ever lowered.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from glossator.artifacts.manifest import Threshold
from glossator.training.finetuning.evaluation import MIN_ITEM_COUNT, ItemScore

#: The few most confident items could have a high chrF by chance.
_MIN_ACCEPTED_COUNT = MIN_ITEM_COUNT // 2


def raise_thresholds(
    thresholds: Mapping[str, Threshold], before: Sequence[ItemScore], after: Sequence[ItemScore]
) -> dict[str, Threshold]:
    """Adjusts the base model's `thresholds`, given its scores `before` and the new ones `after`."""
    # An item with an exemplar repeats the confidence of the same item without one.
    before, after = (
        [score for score in scores if not score.has_exemplar] for scores in (before, after)
    )
    numeric = {kind: value for kind, value in thresholds.items() if isinstance(value, int | float)}
    result, estimated = dict(thresholds), {}
    for kind, threshold in numeric.items():
        old, new = ([score for score in scores if score.kind == kind] for scores in (before, after))
        if len(accepted := _list_accepted_scores(old, numeric)) >= MIN_ITEM_COUNT:
            result |= _raise_to_target({kind: threshold}, new, fmean(accepted))
        elif len(old) >= MIN_ITEM_COUNT:
            estimated[kind] = _discount_confidence_gain(threshold, old, new)
        else:  # This includes tags, which are not scored.
            estimated[kind] = _discount_confidence_gain(threshold, before, after)
    result |= estimated
    # Kinds with too few items each may have enough items together.
    pooled = {kind: threshold for kind, threshold in estimated.items() if kind != "tag"}
    accepted = _list_accepted_scores(before, {kind: numeric[kind] for kind in pooled})
    if len(accepted) >= MIN_ITEM_COUNT:
        result |= _raise_to_target(pooled, after, fmean(accepted))
    return result


def _list_accepted_scores(
    scores: Sequence[ItemScore], thresholds: Mapping[str, float]
) -> list[float]:
    """Returns the chrF of each item whose confidence reaches the threshold of its kind."""
    return [
        score.chrf for score in scores if score.confidence >= thresholds.get(score.kind, math.inf)
    ]


def _raise_to_target(
    thresholds: Mapping[str, float], scores: Sequence[ItemScore], target_chrf: float
) -> dict[str, Threshold]:
    """Raises `thresholds` equally until accepted items reach `target_chrf`, or disables them."""
    margins = {
        score.confidence - thresholds[score.kind] for score in scores if score.kind in thresholds
    }
    for increase in (0.0, *sorted(margin for margin in margins if margin > 0)):
        raised = {
            kind: _clamp_threshold(threshold + increase, threshold)
            for kind, threshold in thresholds.items()
        }
        accepted = _list_accepted_scores(scores, raised)
        if len(accepted) >= _MIN_ACCEPTED_COUNT and fmean(accepted) >= target_chrf:
            return {**raised}
    return dict.fromkeys(thresholds)


def _discount_confidence_gain(
    threshold: float, before: Sequence[ItemScore], after: Sequence[ItemScore]
) -> float:
    """Treats the whole gain in confidence as overconfidence.

    If the mean of `1 - confidence` has halved, so does `1 - threshold`.
    """
    old, new = (1 - fmean(score.confidence for score in scores) for scores in (before, after))
    return _clamp_threshold(1 - (1 - threshold) * new / old, threshold) if new < old else threshold


def _clamp_threshold(threshold: float, minimum: float) -> float:
    """Rounds `threshold` to four decimals, like a confidence, and clamps it to [`minimum`, 1]."""
    return max(minimum, min(round(threshold, 4), 1.0))
