"""`glossator adapt`."""

import time
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glossator.cli.console import (
    EXIT_ERROR,
    EncodingOption,
    ModelOption,
    ProblemReporter,
    format_count,
    print_message,
    show_progress_bar,
)
from glossator.cli.output import print_table
from glossator.cli.process import install_sigterm_handler
from glossator.cli.train import ConsoleReporter
from glossator.errors import GlossatorError

if TYPE_CHECKING:
    from glossator.artifacts.manifest import Threshold
    from glossator.artifacts.model_directory import ModelDirectory
    from glossator.training.finetuning.pipeline import AdaptationResult

#: Checked in advance, because PyTorch imports its exporter only after the training.
_REQUIRED_MODULES = (
    "torch",
    "onnx",
    "onnxscript",
    "safetensors",
    "sacrebleu",
    "pyarrow",
    "filelock",
)


def adapt(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The project's directory.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new directory for the adapted model.")
    ],
    minutes: Annotated[
        float, typer.Option(metavar="M", help="The time limit of the whole command.")
    ] = 10,
    model: ModelOption = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Skip the matching files; may be repeated."),
    ] = None,
    encoding: EncodingOption = None,
) -> None:
    """Fine-tune the model on a project's own comments, for use with --model DIR."""
    start_time = time.monotonic()
    if missing := next((name for name in _REQUIRED_MODULES if not find_spec(name)), None):
        raise ModuleNotFoundError(name=missing)

    from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory
    from glossator.project.discovery import discover_files
    from glossator.project.settings import SettingsResolver
    from glossator.training.finetuning.arguments import Deadline, check_output_directory, save_model
    from glossator.training.finetuning.dataset import read_comments, split_dataset

    deadline, problems = Deadline(minutes, start_time), ProblemReporter()
    install_sigterm_handler()
    if not path.is_dir():
        raise GlossatorError(f"{path}: no such directory; PATH must be the project's directory")
    check_output_directory(out)
    base = ModelDirectory.read(model or BUNDLED_MODEL_DIRECTORY)
    files = list(discover_files([path], exclude or (), SettingsResolver(encoding=encoding)))
    if not files:
        raise GlossatorError(f"{path}: found no Java file; PATH must be the project's directory")
    file_examples = read_comments(files, deadline, problems.report_problem)
    if len(file_examples) < len(files):
        print_message(
            f"Read {len(file_examples):,} of {len(files):,} files; raise --minutes to read more."
        )
    splits = split_dataset(file_examples)
    print_message(
        f"Training on {format_count(len(splits.training), 'comment')}; validating on "
        f"{len(splits.validation):,} and holding out {len(splits.held_out):,}."
    )

    from glossator.training.finetuning import evaluation, pipeline

    with show_progress_bar() as bar:
        result = pipeline.adapt_model(base, splits, deadline, ConsoleReporter(bar))
    rejection_reason = evaluation.get_rejection_reason(result.comparisons)
    # The model is saved before the printing, so that a closed pipe does not lose it.
    try:
        if not rejection_reason:
            save_model(result.model, out)
    finally:
        _print_scores(result)
    if rejection_reason:
        raise GlossatorError(f"{rejection_reason}, so nothing was saved; keep using the base model")
    _print_thresholds(base, result.model)
    error_count = problems.count
    errors = f"; {format_count(error_count, 'error')} in reading the project" if error_count else ""
    print_message(
        f"Wrote {out}{errors}. Use it with --model, and keep it as private as the source."
    )
    if error_count:
        raise typer.Exit(EXIT_ERROR)


def _print_scores(result: AdaptationResult) -> None:
    rows = [
        [group, f"{row.items:,}", f"{row.before:.2f}", f"{row.after:.2f}", str(row.gain)]
        for group, row in result.comparisons.items()
    ]
    print_table([["held-out chrF", "items", "before", "after", "gain [95% interval]"], *rows])


def _print_thresholds(base: ModelDirectory, adapted: ModelDirectory) -> None:
    rows = [
        [kind, _format_threshold(threshold), _format_threshold(adapted.thresholds[kind])]
        for kind, threshold in base.thresholds.items()
    ]
    print()
    print_table([["threshold", "before", "after"], *rows])


def _format_threshold(threshold: Threshold) -> str:
    return f"{threshold:.3f}" if isinstance(threshold, float) else threshold or "disabled"
