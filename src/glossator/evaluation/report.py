"""Renders the HTML page of `glossator compare`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from glossator.evaluation.comparison import Comparison
from glossator.evaluation.metrics import Metric
from glossator.evaluation.runs import Runs
from glossator.evaluation.scoring import SEED
from glossator.review.document import build_data_block, render_document
from glossator.review.listings import build_listing

_MAX_LINE_COUNT = 20


def render_report(
    comparison: Comparison, runs: Runs, metrics: Mapping[str, Metric], example_count: int
) -> Iterator[bytes]:
    """Yields the page in chunks. The examples are sampled at random, so they favor no system."""
    item_metrics = {name: metric for name, metric in metrics.items() if metric.is_mean}
    record = {
        "systems": list(runs.outputs),
        "signatures": {name: metric.signature for name, metric in metrics.items()},
        "overlap": comparison.overlap and str(comparison.overlap),
        "groups": [
            {
                "name": name,
                "items": group.items,
                "cells": group.format_rows(),
                "code": list(map(asdict, group.by_code_length)),
                "comment": list(map(asdict, group.by_comment_length)),
            }
            for name, group in comparison.groups.items()
        ],
        "examples": [
            _build_example(runs, index, item_metrics)
            for index in sorted(runs.sample_indices(example_count, SEED))
        ],
    }
    return render_document("compare", "Glossator comparison", [build_data_block("report", record)])


def _build_example(runs: Runs, index: int, metrics: Mapping[str, Metric]) -> dict[str, Any]:
    case = runs.cases[index]
    cells = [["", "", *metrics], ["reference", case.reference, *[""] * len(metrics)]]
    for system, outputs in runs.outputs.items():
        cells.append([system, outputs[index]])
        for metric in metrics.values():
            statistics = metric.compute_statistics(outputs[index], case.reference)
            cells[-1].append(f"{metric.compute_score(statistics):.1f}" if statistics[1] else "")
    code = build_listing(case.excerpt.code, _MAX_LINE_COUNT, snippet=case.excerpt.scope)
    return {"title": f"Item {index + 1:,}", "location": case.location, "code": code, "cells": cells}
