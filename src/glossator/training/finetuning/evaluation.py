"""Scores the base model and the adapted model on the same held-out comments, and compares them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glossator.corpus.examples import Example
from glossator.evaluation.items import EvaluationItem, select_items
from glossator.evaluation.metrics import metrics
from glossator.evaluation.predictions import generate_predictions
from glossator.evaluation.scoring import Score, bootstrap_score
from glossator.generation.generator import CommentGenerator
from glossator.generation.scheduler import GenerationScheduler
from glossator.java.sites import Kind

#: The smallest group whose score may affect a decision.
MIN_ITEM_COUNT = 20
#: The maximum number of headers, and of snippets, for each minute of `--minutes`.
_ITEMS_PER_MINUTE = 80
#: The same for headers with an exemplar.
_EXEMPLAR_ITEMS_PER_MINUTE = 25
_ALL_COMMENTS = "all comments"


class ItemScore(NamedTuple):
    """A model's result on one held-out item."""

    kind: Kind
    has_exemplar: bool
    confidence: float
    #: From 0 to 1.
    chrf: float


@dataclass(frozen=True)
class Comparison:
    """The chrF of both models on one group of items. The field names are keys in `model.json`."""

    items: int
    before: float
    after: float
    #: With the confidence interval of a paired bootstrap.
    gain: Score


_GROUP_FILTERS: dict[str, Callable[[ItemScore], bool]] = {
    _ALL_COMMENTS: lambda score: not score.has_exemplar,
    "headers": lambda score: not score.has_exemplar and score.kind is not Kind.SNIPPET,
    "snippets": lambda score: score.kind is Kind.SNIPPET,
    "headers with an exemplar": lambda score: score.has_exemplar,
}


def build_test_set(held_out: Sequence[Example], minutes: float) -> list[EvaluationItem]:
    """Returns items without exemplars, then some of the headers again with an exemplar."""
    repeated = select_items(held_out, int(_EXEMPLAR_ITEMS_PER_MINUTE * minutes), exemplars=True)
    items = select_items(held_out, int(_ITEMS_PER_MINUTE * minutes), exemplars=False)
    return items + [item for item in repeated if item.exemplar]


def score_items(
    generator: CommentGenerator, items: Sequence[EvaluationItem], advance: Callable[[], None]
) -> list[ItemScore]:
    """Returns the score of each of `items`, in order. Calls `advance` after each."""
    metric, scores = metrics(["chrf"])["chrf"], []
    for prediction in generate_predictions(GenerationScheduler(generator), items):
        kind, exemplar = prediction.item.example.excerpt.kind, prediction.item.exemplar
        chrf, _ = metric.compute_statistics(prediction.summary, prediction.reference)
        scores.append(ItemScore(kind, exemplar is not None, prediction.confidence or 0.0, chrf))
        advance()
    return scores


def compare_scores(
    before: Sequence[ItemScore], after: Sequence[ItemScore]
) -> dict[str, Comparison]:
    """Returns a comparison for each group that has items."""
    metric, comparisons = metrics(["chrf"])["chrf"], {}
    for group, is_in_group in _GROUP_FILTERS.items():
        old, new = (
            np.array([score.chrf for score in scores if is_in_group(score)])
            for scores in (before, after)
        )
        if len(old):
            gain = bootstrap_score(metric, np.column_stack([new - old, np.ones_like(old)]))
            comparisons[group] = Comparison(len(old), 100 * old.mean(), 100 * new.mean(), gain)
    return comparisons


def get_rejection_reason(comparisons: dict[str, Comparison]) -> str | None:
    """Returns why the adapted model must be discarded, or None.

    It needs a significant overall gain, and no significant loss in any group.
    """
    gain = comparisons[_ALL_COMMENTS].gain
    if gain.score <= 0:
        return "the adapted model is no better than the base model"
    if gain.low <= 0:
        return (
            f"the gain of {gain} on {_ALL_COMMENTS} is not significant: its 95% interval includes 0"
        )
    for group, comparison in comparisons.items():
        if comparison.items >= MIN_ITEM_COUNT and comparison.gain.high < 0:
            return f"the adapted model is worse on {group}"
    return None
