"""Beam search (SCGen, section 3.4) over a step function, independent of the runtime."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from glossator.encoding.subword_vocabulary import END, MAX_TEXT_LENGTH, START


class TopTokens(NamedTuple):
    """The most probable next tokens of each row."""

    log_probabilities: list[list[float]]
    token_ids: list[list[int]]


#: Takes each row's last token, the index of its parent row in the previous call, and its prompt.
#: In the first call, the parent is the index of the row's site.
type StepFunction = Callable[[list[int], list[int], list[list[int]]], TopTokens]
#: Returns whether a token, which can be `END`, may follow a prefix.
type TokenConstraint = Callable[[tuple[int, ...], int], bool]


class Hypothesis(NamedTuple):
    """A partial or finished token sequence."""

    log_probability: float
    token_ids: tuple[int, ...]
    #: The index of the row in the previous step that this sequence extends.
    parent: int = 0

    @property
    def mean_log_probability(self) -> float:
        """The log-probability per token of a finished sequence, including `END`."""
        return self.log_probability / (len(self.token_ids) + 1)


class BeamConfig(NamedTuple):
    """The parameters of one beam."""

    prompt: list[int]
    beam_size: int
    #: The beam stops when all its hypotheses are below this, since a log-probability only falls.
    min_log_probability: float = -math.inf
    #: The index of the site in its batch. The beams of a site must be adjacent.
    site: int = 0


@dataclass
class _Beam:
    config: BeamConfig
    active: list[Hypothesis]
    finished: list[Hypothesis]

    @property
    def is_below_min_score(self) -> bool:
        minimum = self.config.min_log_probability
        hypotheses = (*self.active, *self.finished)
        return all(hypothesis.log_probability < minimum for hypothesis in hypotheses)


def run_beam_search(
    step: StepFunction,
    configs: Sequence[BeamConfig],
    is_allowed: TokenConstraint,
    max_step_count: int = MAX_TEXT_LENGTH,
) -> list[list[Hypothesis]]:
    """Returns the finished hypotheses for each of `configs`, by descending mean log-probability.

    Each finished hypothesis narrows its beam by one. All beams share each call of `step`. The
    beams of a site all stop when its first beam falls below its `min_log_probability`.
    """
    beams = [_Beam(config, [Hypothesis(0.0, (), config.site)], []) for config in configs]
    sites = [list(site) for _, site in groupby(beams, lambda beam: beam.config.site)]
    for _ in range(max_step_count):
        sites = [site for site in sites if not site[0].is_below_min_score]
        active_beams = [beam for site in sites for beam in site if beam.active]
        rows = [(row, beam.config.prompt) for beam in active_beams for row in beam.active]
        if not rows:
            break
        top_tokens = step(
            [row.token_ids[-1] if row.token_ids else START for row, _ in rows],
            [row.parent for row, _ in rows],
            [prompt for _, prompt in rows],
        )
        first_row = 0
        for beam in active_beams:
            row_count = len(beam.active)
            _advance_beam(beam, top_tokens, first_row, is_allowed)
            first_row += row_count
    return [
        sorted(beam.finished, key=lambda hypothesis: -hypothesis.mean_log_probability)
        for beam in beams
    ]


def _advance_beam(
    beam: _Beam, top_tokens: TopTokens, first_row: int, is_allowed: TokenConstraint
) -> None:
    extensions = [
        (hypothesis.log_probability + log_probability, row, token_id, hypothesis.token_ids)
        for row, hypothesis in enumerate(beam.active, first_row)
        for log_probability, token_id in zip(
            top_tokens.log_probabilities[row], top_tokens.token_ids[row], strict=True
        )
    ]
    beam.active = []
    for log_probability, row, token_id, prefix in sorted(extensions, reverse=True):
        if len(beam.active) + len(beam.finished) == beam.config.beam_size:
            break
        if not is_allowed(prefix, token_id):
            continue
        if token_id == END:
            beam.finished.append(Hypothesis(log_probability, prefix))
        else:
            beam.active.append(Hypothesis(log_probability, (*prefix, token_id), row))
    if beam.is_below_min_score:
        beam.active = []
