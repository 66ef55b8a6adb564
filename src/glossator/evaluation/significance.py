"""Paired significance tests and effect sizes (SeTransformer, section IV-F)."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import wilcoxon

from glossator.evaluation.metrics import Measure
from glossator.evaluation.scoring import Bootstrap, ItemStatistics, Score

_EFFECT_LABELS = ("negligible", "small", "medium", "large")
#: The absolute values of Cliff's delta at which the next label starts.
_EFFECT_THRESHOLDS = (0.147, 0.33, 0.474)
#: Both tests use ranks, so values that differ only by floating-point error must tie.
_ROUNDING_DIGITS = 10
_MIN_PRINTED_P = 0.0001

#: Item statistics by measure name, then by system name.
type StatisticsTable = Mapping[str, Mapping[str, ItemStatistics]]


@dataclass(frozen=True)
class Difference:
    """A system's score minus the baseline's, with the bounds of its paired 95% interval."""

    difference: float
    low: float
    high: float
    #: Wilcoxon's two-sided p-value. Like the next two fields, None for a corpus-level measure.
    p: float | None = None
    #: Cliff's delta.
    delta: float | None = None
    #: The label for `delta`.
    effect: str | None = None

    def format_cells(self) -> list[str]:
        """Returns the table cells for the difference, the p-value and the effect size."""
        interval = f"{self.difference:+.2f} [{self.low:+.2f}, {self.high:+.2f}]"
        if self.p is None:
            return [interval, "", ""]
        p_value = f"< {_MIN_PRINTED_P}" if self.p < _MIN_PRINTED_P else f"{self.p:.4f}"
        return [interval, p_value, f"{self.delta:+.3f} {self.effect}"]


@dataclass(frozen=True)
class ScoreTable:
    """The scores of several systems on the same items, by measure and then by system."""

    items: int
    #: The first system, which has no entry in `differences`.
    baseline: str
    scores: dict[str, dict[str, Score]]
    differences: dict[str, dict[str, Difference]]

    def format_rows(self) -> list[list[str]]:
        """Returns the table's cells, starting with the header row."""
        rows = [["", "system", "score", f"minus {self.baseline}", "Wilcoxon's p", "Cliff's delta"]]
        for name, scores in self.scores.items():
            for system, score in scores.items():
                difference = self.differences[name].get(system)
                cells = difference.format_cells() if difference else [""] * 3
                rows.append([name, system, str(score), *cells])
        return rows if any(self.differences.values()) else [row[:3] for row in rows]


def build_score_table(measures: Mapping[str, Measure], statistics: StatisticsTable) -> ScoreTable:
    """Scores each system in `statistics`, and compares it with the first one."""
    scores, differences = {}, {}
    for name, measure in measures.items():
        bootstraps = {system: Bootstrap(measure, rows) for system, rows in statistics[name].items()}
        scores[name] = {system: bootstrap.get_score() for system, bootstrap in bootstraps.items()}
        (baseline_name, baseline), *others = bootstraps.items()
        differences[name] = {system: _compare_systems(other, baseline) for system, other in others}
    return ScoreTable(len(baseline.statistics), baseline_name, scores, differences)


def compute_wilcoxon_p(differences: ArrayLike) -> float:
    """Returns the two-sided p-value of Wilcoxon's signed-rank test, ignoring zero differences."""
    rounded = _round_values(differences)
    return float(wilcoxon(rounded[rounded != 0]).pvalue) if rounded.any() else 1.0


def compute_cliffs_delta(first: ArrayLike, second: ArrayLike) -> float:
    """Returns P(x > y) - P(x < y), for x in `first` and y in `second`."""
    values, sorted_others = _round_values(first), np.sort(_round_values(second))
    win_counts = np.searchsorted(sorted_others, values, "left")
    loss_counts = len(sorted_others) - np.searchsorted(sorted_others, values, "right")
    return float((win_counts - loss_counts).mean() / len(sorted_others))


def get_effect_label(delta: float) -> str:
    """Returns the conventional label for Cliff's `delta`."""
    return _EFFECT_LABELS[bisect_right(_EFFECT_THRESHOLDS, abs(delta))]


def _round_values(values: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(values, np.float64).round(_ROUNDING_DIGITS)


def _compare_systems(system: Bootstrap, baseline: Bootstrap) -> Difference:
    interval = system.compute_difference(baseline)
    # SeTransformer's protocol does not score a short output, so that item has no pair.
    is_paired = (system.statistics[:, 1] > 0) & (baseline.statistics[:, 1] > 0)
    if not (system.measure.is_mean and is_paired.any()):
        return Difference(*interval)
    system_scores, baseline_scores = (
        rows[is_paired, 0] / rows[is_paired, 1] for rows in (system.statistics, baseline.statistics)
    )
    p_value = compute_wilcoxon_p(system_scores - baseline_scores)
    delta = compute_cliffs_delta(system_scores, baseline_scores)
    return Difference(*interval, p_value, round(delta, 4), get_effect_label(delta))
