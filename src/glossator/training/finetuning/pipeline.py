"""Fine-tunes a model in memory, evaluates it against its base, and adjusts its thresholds."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from glossator.artifacts.model_directory import ModelDirectory
from glossator.backends.onnx.runtime import OnnxRuntime
from glossator.corpus.examples import Example
from glossator.encoding.subword_vocabulary import SubwordVocabulary
from glossator.errors import GlossatorError
from glossator.generation.generator import CommentGenerator
from glossator.presets.preset import Preset
from glossator.training.config import Reporter, TrainingLimits
from glossator.training.dataset import Dataset
from glossator.training.export import restore_network
from glossator.training.finetuning.arguments import Deadline
from glossator.training.finetuning.dataset import DatasetSplits
from glossator.training.finetuning.evaluation import (
    Comparison,
    build_test_set,
    compare_scores,
    score_items,
)
from glossator.training.finetuning.thresholds import raise_thresholds
from glossator.training.loop import Datasets, train_and_export
from glossator.training.preparation import encode_examples
from glossator.training.process_group import ProcessGroup
from glossator.training.trainer import Trainer

#: The fraction of the base model's peak learning rate. A much higher rate causes forgetting. With
#: a much lower one, int8 quantization rounds away the few updates of a small project.
LEARNING_RATE_FACTOR = 0.2
#: If this overfits, validation selects an earlier checkpoint.
MAX_EPOCHS = 4
#: A small project gets small batches, for more updates. Below this size, Muon's cost dominates.
_MIN_BATCH_SIZE = 32
_UPDATES_PER_EPOCH = 100
#: For the last validation, the export and the saving, with a margin for slow machines.
_RESERVED_SECONDS = 45
#: The adapted model may generate longer texts, so its scoring may take longer than the base's.
_SCORING_TIME_FACTOR = 1.5


@dataclass(frozen=True)
class AdaptationResult:
    """The unsaved adapted model, and its comparison with the base model for each group of items."""

    model: ModelDirectory
    comparisons: dict[str, Comparison]


def adapt_model(
    base: ModelDirectory, splits: DatasetSplits, deadline: Deadline, reporter: Reporter
) -> AdaptationResult:
    """Trains `base` for `MAX_EPOCHS`, or for the time that the other stages leave."""
    if base.preset.units != "pieces" or not base.preset.guarded:
        # A word vocabulary cannot encode a project's terms, and thresholds need `guarded`.
        raise GlossatorError(
            "adapt needs a model with units=pieces and guarded=true, such as the bundled one; "
            "to train another further, use mine and train --from"
        )
    OnnxRuntime(base)  # Reports damaged graphs under their own path, not that of a temporary copy.
    items = build_test_set(splits.held_out, deadline.minutes)
    generator, seconds_before_scoring = _load_generator(base), deadline.get_remaining_seconds()
    advance = reporter.start_stage("Scoring the base model", len(items))
    before = score_items(generator, items, advance)
    scoring_seconds = seconds_before_scoring - deadline.get_remaining_seconds()

    reporter.start_stage("Encoding")
    preset = _derive_preset(base.preset, len(splits.training))
    datasets = Datasets(
        _encode_dataset(splits.training, preset, base, "training"),
        _encode_dataset(splits.validation, preset, base, "validation"),
    )
    trainer = Trainer(restore_network(base, preset), preset, ProcessGroup(torch.device("cpu")))
    reserved_seconds = _SCORING_TIME_FACTOR * scoring_seconds + _RESERVED_SECONDS
    limits = compute_limits(
        deadline.get_remaining_seconds() - reserved_seconds, len(datasets.training), preset.batch
    )
    result = train_and_export(trainer, datasets, limits, reporter)

    adapted = replace(base, files=base.files | result.files)
    advance = reporter.start_stage("Scoring the adapted model", len(items))
    after = score_items(_load_generator(adapted), items, advance)
    comparisons = compare_scores(before, after)
    record = result.record | {
        "held_out": {group: asdict(comparison) for group, comparison in comparisons.items()},
        "base": base.training,
    }
    thresholds = raise_thresholds(base.thresholds, before, after)
    return AdaptationResult(replace(adapted, thresholds=thresholds, training=record), comparisons)


def compute_limits(seconds: float, example_count: int, batch_size: int) -> TrainingLimits:
    """Returns limits of `seconds` and of `MAX_EPOCHS` over `example_count` examples."""
    if seconds <= 0:
        raise GlossatorError("no time is left for training on this machine; raise --minutes")
    return TrainingLimits(seconds / 60, math.ceil(MAX_EPOCHS * example_count / batch_size))


def _derive_preset(base: Preset, example_count: int) -> Preset:
    """`exemplar_share` is unchanged, so that the model does not forget how to use an exemplar."""
    return replace(
        base,
        learning_rate=LEARNING_RATE_FACTOR * base.learning_rate,
        batch=min(max(example_count // _UPDATES_PER_EPOCH, _MIN_BATCH_SIZE), base.batch),
        snippet_share=1.0,
        schedule="linear",
        balanced=False,
        # The exported weights lack the output layer of the masked-token loss.
        mask_share=0.0,
    )


def _encode_dataset(
    examples: Sequence[Example], preset: Preset, base: ModelDirectory, name: str
) -> Dataset:
    encoded = encode_examples(examples, preset, SubwordVocabulary(base.files), name)
    if not encoded.fields:
        raise GlossatorError(
            f"the model's vocabulary cannot encode any of the {len(examples):,} {name} comments; "
            "train a new model with mine and train"
        )
    return Dataset(encoded)


def _load_generator(model: ModelDirectory) -> CommentGenerator:
    """Loads `model` as `--model` does. The generator does not read its files after loading."""
    with tempfile.TemporaryDirectory(prefix="glossator-") as temp_directory:
        model.write(Path(temp_directory))
        return CommentGenerator(Path(temp_directory))
