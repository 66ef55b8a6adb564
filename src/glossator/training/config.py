"""The configuration of a training run: its data, preset, limits and learning-rate schedule."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from glossator.artifacts.model_directory import ModelDirectory
from glossator.corpus.public_datasets import PublicDataset
from glossator.corpus.shards import Corpus
from glossator.errors import GlossatorError
from glossator.presets.preset import ADJUSTABLE_SETTINGS, Preset
from glossator.training.checkpoint import TrainingState
from glossator.training.run_manifest import BaseRecord

#: The only splits that a run reads.
SPLITS = ("train", "valid")
_DEFAULT_MINUTES = 60
#: With `schedule=linear`, the learning rate decays over this final fraction of the run.
_DECAY_FRACTION = 0.7


@dataclass(frozen=True)
class TrainingLimits:
    """A run ends when it reaches `minutes` or `updates`, both summed over all its resumptions."""

    minutes: float = math.inf
    updates: float = math.inf
    #: Stops the current process early, without affecting the learning-rate schedule.
    pause_minutes: float = math.inf

    def resolve_defaults(self, preset: Preset, example_count: int) -> TrainingLimits:
        """If no limit is set, uses the `updates` or `epochs` of `preset`, or else one hour."""
        if min(self.minutes, self.updates) < math.inf:
            return self
        limits = (preset.updates, math.ceil(preset.epochs * example_count / preset.batch))
        if updates := min(filter(None, limits), default=0):
            return replace(self, updates=updates)
        return replace(self, minutes=_DEFAULT_MINUTES)

    def compute_progress(self, state: TrainingState) -> float:
        """Returns the completed fraction of the run; 1 or more means that it has ended."""
        return max(state.seconds / 60 / self.minutes, state.updates / self.updates)

    def compute_rate_factor(self, state: TrainingState, preset: Preset, epoch: int) -> float:
        """Returns the next update's fraction of the peak learning rate. `epoch` counts from 0."""
        progress = self.compute_progress(state)
        warm_up = min(max((state.updates + 1) / max(preset.warm_up, 1), progress * 10), 1.0)
        if preset.schedule == "exponential":
            return warm_up * preset.epoch_decay**epoch
        return min(warm_up, (1 - progress) / _DECAY_FRACTION + 0.01)


class Reporter(Protocol):
    """Receives the progress of a run."""

    def start_stage(self, name: str, step_count: int | None = None) -> Callable[[], None]:
        """Starts the stage `name`. Returns the function to call after each of its steps."""

    def set_limits(self, limits: TrainingLimits) -> None:
        """Receives the resolved limits, before the first update."""

    def report_update(self, state: TrainingState, loss: float) -> None:
        """Receives the state and the training loss after each update."""


@dataclass(frozen=True)
class TrainingConfig:
    """The arguments of `glossator train`."""

    corpus: Corpus | PublicDataset
    preset: Preset
    limits: TrainingLimits
    #: The model that supplies the vocabulary and the initial weights.
    base: ModelDirectory | None = None
    device: str = "auto"
    #: The base model of a resumed run, if an upgrade has removed it; `base` is then None.
    removed_base: BaseRecord | None = None

    def validate(self) -> None:
        """Raises `GlossatorError` if the corpus, the preset and the base model are incompatible."""
        corpus = self.corpus
        if isinstance(corpus, PublicDataset):
            if self.preset.kinds == "snippets":
                raise GlossatorError(
                    f"{corpus.directory}: this data set has no snippets; add --set kinds=methods"
                )
            for split in SPLITS:
                corpus.get_files(split)
        elif not corpus.get_shard_paths("train"):
            raise GlossatorError(f"{corpus.directory}: the corpus has no training split")
        if self.base and self.base.preset.network == "none":
            raise GlossatorError("the --from model has no network to train further; use --preset")
        for key, value in vars(self.base.preset if self.base else self.preset).items():
            if key not in ADJUSTABLE_SETTINGS and value != getattr(self.preset, key):
                raise GlossatorError(
                    f"{key} cannot change when a model is trained further: the --from model has "
                    f"{value}, and --preset or --set gives {getattr(self.preset, key)}"
                )
