"""Scores a model and the rule-based baselines, grouped by kind of site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from glossator.backends.baselines import build_name_summary
from glossator.edit.rendering import format_sentence
from glossator.evaluation.items import EvaluationItem
from glossator.evaluation.metrics import Metric
from glossator.evaluation.predictions import Prediction
from glossator.evaluation.scoring import Score, bootstrap_score, compute_item_statistics
from glossator.java.sites import Kind


@dataclass(frozen=True)
class SystemResult:
    """One system's scores on one group of items. The fields are the JSON keys of `evaluate`."""

    group: str
    system: str
    items: int
    scores: dict[str, Score]


def compute_results(
    predictions: Sequence[Prediction], metrics: Mapping[str, Metric]
) -> list[SystemResult]:
    """Returns the scores of each nonempty group. Within a group, all systems have equal items."""
    items = [prediction.item for prediction in predictions]
    references = [prediction.reference for prediction in predictions]
    rule_outputs = [format_sentence(build_name_summary(item.example.excerpt)) for item in items]
    outputs = {"model": [prediction.summary for prediction in predictions], "rule": rule_outputs}
    if any(item.exemplar for item in items):
        outputs["copy sibling"] = [
            format_sentence(item.exemplar.summary) if item.exemplar else fallback
            for item, fallback in zip(items, rule_outputs, strict=True)
        ]
    statistics = {
        system: {
            name: compute_item_statistics(metric, texts, references)
            for name, metric in metrics.items()
        }
        for system, texts in outputs.items()
    }
    results = []
    for group, indices in _group_items(items).items():
        labels = {"rule": "first words" if group == Kind.SNIPPET else "name rule"}
        for system in ("model", "rule") if group == Kind.SNIPPET else outputs:
            scores = {
                name: bootstrap_score(metric, statistics[system][name][indices])
                for name, metric in metrics.items()
            }
            results.append(SystemResult(group, labels.get(system, system), len(indices), scores))
    return results


def _group_items(items: Sequence[EvaluationItem]) -> dict[str, list[int]]:
    """Returns the indices of all headers, of the items with an exemplar, and of each kind."""
    kinds = [item.example.excerpt.kind for item in items]
    groups = {
        "headers": [index for index, kind in enumerate(kinds) if kind is not Kind.SNIPPET],
        "with sibling": [index for index, item in enumerate(items) if item.exemplar],
    }
    for group_kind in Kind:
        groups[group_kind.value] = [index for index, kind in enumerate(kinds) if kind is group_kind]
    return {group: indices for group, indices in groups.items() if indices}
