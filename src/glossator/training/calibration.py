"""Fits a model's confidence to labelled samples, and chooses its thresholds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

from glossator.artifacts.calibration import FEATURES, Calibration, Features
from glossator.artifacts.manifest import RULES_ONLY, Threshold
from glossator.errors import GlossatorError
from glossator.generation.scoring import RULE_CONFIDENCE, compute_confidence
from glossator.training.label_features import Sample

#: A text type with fewer samples, or with fewer of either verdict, stays uncalibrated.
MIN_SAMPLE_COUNT, MIN_VERDICT_COUNT = 50, 5
#: The minimum number of samples that must reach a threshold.
_MIN_ACCEPTED_COUNT = 20
_FOLD_COUNT = 10
#: The L2 penalties. 1 is a standard normal prior on a weight.
_WEIGHT_PENALTY, _INTERCEPT_PENALTY = 1.0, 0.01


class Prediction(NamedTuple):
    """A sample, with its confidence from a regression that was fitted without its file."""

    sample: Sample
    confidence: float

    @property
    def group(self) -> str:
        """The row of the report: the kind, or `exemplar`."""
        return "exemplar" if self.sample.text_type == "exemplar" else self.sample.kind


class Acceptance(NamedTuple):
    """Counts all samples, those that reach their threshold, and the true ones among those."""

    sample_count: int
    accepted_count: int
    true_count: int


@dataclass(frozen=True)
class CalibrationResult:
    """The fitted regressions and thresholds, with their cross-validated predictions."""

    calibration: Calibration
    thresholds: dict[str, Threshold]
    predictions: list[Prediction]

    def compute_auc(self, text_type: str) -> float:
        """Returns the area under the ROC curve of a calibrated `text_type`."""
        rows = [row for row in self.predictions if row.sample.text_type == text_type]
        true, false = (
            [row.confidence for row in rows if row.sample.label.is_true is verdict]
            for verdict in (True, False)
        )
        return float(mannwhitneyu(true, false).statistic) / (len(true) * len(false))

    def count_accepted(self, group: str, threshold: float | None = None) -> Acceptance:
        """Counts the samples of `group` at `threshold`, or else at the chosen thresholds."""
        rows = [row for row in self.predictions if row.group == group]
        verdicts = []
        for sample, confidence in rows:
            minimum = self.thresholds[sample.kind] if threshold is None else threshold
            if isinstance(minimum, float) and confidence >= minimum:
                verdicts.append(sample.label.is_true)
        return Acceptance(len(rows), len(verdicts), sum(verdicts))

    def build_record(self) -> dict[str, Any]:
        """Returns the cross-validated figures, for the manifest."""
        groups = sorted({row.group for row in self.predictions})
        return {
            "auc": {name: round(self.compute_auc(name), 3) for name in self.calibration},
            "counts": {group: self.count_accepted(group)._asdict() for group in groups},
        }


def calibrate_samples(
    samples: Sequence[Sample], old_thresholds: Mapping[str, Threshold], precision: float
) -> CalibrationResult:
    """Fits each text type that has enough `samples`, and chooses thresholds for `precision`.

    The model is disabled for a kind that has no such threshold.
    """
    calibration, predictions = {}, []
    for text_type in FEATURES:
        subset = [sample for sample in samples if sample.text_type == text_type]
        true_count = sum(sample.label.is_true for sample in subset)
        minority_count = min(true_count, len(subset) - true_count)
        if len(subset) >= MIN_SAMPLE_COUNT and minority_count >= MIN_VERDICT_COUNT:
            calibration[text_type] = fit_regression(text_type, subset)
            predictions += _cross_validate(text_type, subset)
    if not calibration.keys() - {"exemplar"}:
        raise GlossatorError(
            f"too few labels: headers, snippets or tags need {MIN_SAMPLE_COUNT}, "
            f"with {MIN_VERDICT_COUNT} or more of each verdict; got {len(samples)} in all"
        )
    thresholds: dict[str, Threshold] = {}
    for kind, old_threshold in old_thresholds.items():
        rows = [
            (row.confidence, row.sample.label.is_true) for row in predictions if row.group == kind
        ]
        disabled: Threshold = None if old_threshold is None else RULES_ONLY
        thresholds[kind] = choose_threshold(rows, precision) or disabled
    return CalibrationResult(calibration, thresholds, predictions)


def fit_regression(text_type: str, samples: Sequence[Sample]) -> Features:
    """Fits an L2-regularized logistic regression, with each weight in its range in `FEATURES`."""
    ranges = FEATURES[text_type]
    inputs = np.array(
        [[sample.features.get(name, 0) for name in ranges] for sample in samples], float
    )
    inputs = inputs.reshape(len(samples), len(ranges))
    targets = np.array([sample.label.is_true for sample in samples], float)
    penalties = np.array(
        [_INTERCEPT_PENALTY if name == "intercept" else _WEIGHT_PENALTY for name in ranges]
    )

    def compute_loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ weights
        loss = np.sum(np.logaddexp(0, logits) - targets * logits) + penalties @ weights**2 / 2
        return loss, inputs.T @ (expit(logits) - targets) + penalties * weights

    start, bounds = np.zeros(len(ranges)), list(ranges.values())
    weights = minimize(
        compute_loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return {name: round(float(weight), 3) for name, weight in zip(ranges, weights, strict=True)}


def choose_threshold(rows: Sequence[tuple[float, bool]], precision: float) -> float | None:
    """Returns the lowest threshold at which `rows` of (confidence, verdict) reach `precision`.

    The margin is one standard error. No threshold admits a text with more than twice the allowed
    error rate, and none is above the confidence of a rule's text.
    """
    for percent in range(max(round(200 * precision - 100), 1), round(100 * RULE_CONFIDENCE) + 1):
        verdicts = [is_true for confidence, is_true in rows if confidence >= percent / 100]
        if len(verdicts) < _MIN_ACCEPTED_COUNT:
            break
        # The score test of a proportion, with z = 1.
        if fmean(verdicts) >= precision + math.sqrt(precision * (1 - precision) / len(verdicts)):
            return percent / 100
    return None


def _cross_validate(text_type: str, samples: Sequence[Sample]) -> list[Prediction]:
    """The texts of one file are correlated, so each file is in one fold."""
    files = sorted({(sample.label.repository, sample.label.path) for sample in samples})
    file_folds = {file: index % _FOLD_COUNT for index, file in enumerate(files)}
    rows = [(file_folds[sample.label.repository, sample.label.path], sample) for sample in samples]
    weights = {
        held_out: fit_regression(text_type, [sample for fold, sample in rows if fold != held_out])
        for held_out in set(file_folds.values())
    }
    return [
        Prediction(sample, compute_confidence(weights[fold], sample.features))
        for fold, sample in rows
    ]
