"""Computes the statistics of `glossator compare`. Their field names are its JSON keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glossator.evaluation.items import get_comment_type
from glossator.evaluation.metrics import Metric, tokenize_text
from glossator.evaluation.overlap import Overlap, compute_overlap
from glossator.evaluation.runs import Case, Runs
from glossator.evaluation.scoring import compute_item_statistics, compute_total_score
from glossator.evaluation.significance import ScoreTable, StatisticsTable, build_score_table
from glossator.java import lexing
from glossator.project.options import CommentType

#: The papers' bands have equal widths, so the last ones hold few items. Ours have equal counts.
_MAX_BAND_COUNT, _MIN_ITEMS_PER_BAND = 10, 30


@dataclass(frozen=True)
class LengthBand:
    """The scores of the items whose length is from `shortest` to `longest` tokens."""

    shortest: int
    longest: int
    items: int
    #: By metric, then by system.
    scores: dict[str, dict[str, float]]


@dataclass(frozen=True)
class Group(ScoreTable):
    """The score table of a subset of the items, with its scores by length."""

    #: Empty if the code is unknown.
    by_code_length: list[LengthBand]
    by_comment_length: list[LengthBand]


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`."""

    #: `all`, and each of `headers`, `snippets` and `not in training` that is a proper subset of it.
    groups: dict[str, Group]
    #: None without training data.
    overlap: Overlap | None


def compare(
    runs: Runs, metrics: Mapping[str, Metric], training: Iterable[Case] | None = None
) -> Comparison:
    """Scores each system of `runs`, and compares it with the first one."""
    cases = runs.cases
    subsets = {
        comment_type.value: [
            index
            for index, case in enumerate(cases)
            if get_comment_type(case.excerpt.kind) is comment_type
        ]
        for comment_type in CommentType
    }
    overlap = None
    if training is not None:
        overlap, subsets["not in training"] = compute_overlap(cases, training)
    subsets = {name: indices for name, indices in subsets.items() if 0 < len(indices) < len(cases)}
    references = [case.reference for case in cases]
    statistics = {
        name: {
            system: compute_item_statistics(metric, outputs, references)
            for system, outputs in runs.outputs.items()
        }
        for name, metric in metrics.items()
    }
    code_lengths = np.array([_count_code_tokens(case.excerpt.own_code) for case in cases])
    comment_lengths = np.array([len(tokenize_text(text)) for text in references])
    groups = {}
    for name, indices in {"all": list(range(len(cases))), **subsets}.items():
        selected = _select_rows(statistics, indices)
        groups[name] = Group(
            **vars(build_score_table(metrics, selected)),
            by_code_length=(
                _compute_bands(code_lengths[indices], metrics, selected)
                if code_lengths.any()
                else []
            ),
            by_comment_length=_compute_bands(comment_lengths[indices], metrics, selected),
        )
    return Comparison(groups, overlap)


def _count_code_tokens(code: str) -> int:
    return sum(token.lastgroup != "comment" for token in lexing.scan_tokens(code))


def _select_rows(statistics: StatisticsTable, indices: Sequence[int]) -> StatisticsTable:
    return {
        name: {system: rows[indices] for system, rows in systems.items()}
        for name, systems in statistics.items()
    }


def _compute_bands(
    lengths: NDArray[np.int64], metrics: Mapping[str, Metric], statistics: StatisticsTable
) -> list[LengthBand]:
    """SeTransformer's Figure 6 and SCGen's Figure 7. Items of equal length share a band."""
    band_count = min(max(len(lengths) // _MIN_ITEMS_PER_BAND, 1), _MAX_BAND_COUNT)
    band_indices = np.searchsorted(np.sort(lengths), lengths) * band_count // len(lengths)
    bands = []
    for band_index in np.unique(band_indices):
        indices = np.flatnonzero(band_indices == band_index).tolist()
        scores = {
            name: {
                system: round(compute_total_score(metrics[name], rows), 4)
                for system, rows in systems.items()
            }
            for name, systems in _select_rows(statistics, indices).items()
        }
        shortest, longest = int(lengths[indices].min()), int(lengths[indices].max())
        bands.append(LengthBand(shortest, longest, len(indices), scores))
    return bands
