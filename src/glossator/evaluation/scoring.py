"""Scores outputs against references, with bootstrap confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glossator.evaluation.metrics import Measure, Metric

RESAMPLE_COUNT = 1000
#: Fixed, so that scores are reproducible and systems with the same items get the same resamples.
SEED = 1

#: A measure's sufficient statistics, with one row for each item.
ItemStatistics = NDArray[np.float64]


@dataclass(frozen=True)
class Score:
    """A metric's value, with the bounds of its 95% confidence interval."""

    score: float
    low: float
    high: float
    signature: str

    def __str__(self) -> str:
        return f"{self.score:.2f} [{self.low:.2f}, {self.high:.2f}]"


def compute_item_statistics(
    metric: Metric, outputs: Sequence[str], references: Sequence[str]
) -> ItemStatistics:
    """Returns one row for each item, from which any subset of the items can be scored."""
    pairs = zip(outputs, references, strict=True)
    return np.array([metric.compute_statistics(*pair) for pair in pairs], np.float64)


def compute_total_score(measure: Measure, statistics: ItemStatistics) -> float:
    """Returns the score of all the items in `statistics`."""
    return measure.compute_score(statistics.sum(axis=0).tolist())


class Bootstrap:
    """The score of a set of items, and the score of each bootstrap resample of them."""

    def __init__(self, measure: Measure, statistics: ItemStatistics) -> None:
        self.measure, self.statistics = measure, statistics
        rng, item_count = np.random.default_rng(SEED), len(statistics)
        resample_weights = (
            np.bincount(rng.integers(item_count, size=item_count), minlength=item_count)
            for _ in range(RESAMPLE_COUNT)
        )
        self._estimate = compute_total_score(measure, statistics)
        self._resample_scores = np.array(
            [
                measure.compute_score(np.einsum("i,ij->j", weights, statistics).tolist())
                for weights in resample_weights
            ]
        )

    def get_score(self) -> Score:
        """Returns the score with its percentile interval."""
        interval = _compute_interval(self._estimate, self._resample_scores)
        return Score(*interval, self.measure.signature)

    def compute_difference(self, other: Bootstrap) -> tuple[float, float, float]:
        """Returns this score minus that of `other`, and the bounds of the paired interval."""
        return _compute_interval(
            self._estimate - other._estimate, self._resample_scores - other._resample_scores
        )


def _compute_interval(estimate: float, samples: NDArray[np.float64]) -> tuple[float, float, float]:
    low, high = np.percentile(samples, [2.5, 97.5]).tolist()
    return round(estimate, 4), round(low, 4), round(high, 4)


def bootstrap_score(measure: Measure, statistics: ItemStatistics) -> Score:
    """Returns the score of the items in `statistics`, with its percentile interval."""
    return Bootstrap(measure, statistics).get_score()


def score_outputs(metric: Metric, outputs: Sequence[str], references: Sequence[str]) -> Score:
    """Scores the nonempty `outputs` against the corresponding `references`."""
    return bootstrap_score(metric, compute_item_statistics(metric, outputs, references))
