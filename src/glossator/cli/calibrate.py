"""`glossator calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glossator.cli.console import format_count, print_message, show_progress_bar
from glossator.cli.output import print_table
from glossator.errors import GlossatorError

if TYPE_CHECKING:
    from glossator.training.calibration import CalibrationResult

_COMPARED_THRESHOLDS = (0.0, 0.8, 0.85, 0.9, 0.92, 0.94, 0.96)


def calibrate(
    model_directory: Annotated[
        Path, typer.Argument(metavar="MODEL", help="The model directory to update.")
    ],
    labels_path: Annotated[
        Path, typer.Option("--labels", metavar="FILE", help="Labelled texts of that model.")
    ],
    projects_directory: Annotated[
        Path,
        typer.Option(
            "--projects", metavar="DIR", help="The directory of the clones that the labels name."
        ),
    ] = Path(),
    precision: Annotated[
        float,
        typer.Option(metavar="P", help="The share of each kind's written texts that must be true."),
    ] = 0.9,
) -> None:
    """Fit a model's confidence and thresholds to labelled texts, and store them in the model."""
    from glossator.artifacts.manifest import MANIFEST_FILE, Manifest
    from glossator.generation.generator import CommentGenerator
    from glossator.training.calibration import calibrate_samples
    from glossator.training.label_features import compute_samples
    from glossator.training.labels import read_labels

    if not 0.5 <= precision < 1:
        raise GlossatorError(f"--precision must be at least 0.5 and below 1, got {precision}")
    labels, generator = read_labels(labels_path), CommentGenerator(model_directory)
    manifest = Manifest.read(model_directory)
    if not generator.preset.guarded:
        raise GlossatorError(f"{model_directory}: calibrate needs a model with guarded=true")
    with show_progress_bar() as bar:
        bar.start_stage("Generating the labelled texts", len(labels))
        samples = compute_samples(generator, labels, projects_directory, bar.advance)
    missing_count = len(labels) - len(samples)
    if missing_count > len(samples):
        raise GlossatorError(
            f"{labels_path}: {model_directory} generates only {len(samples):,} of the "
            f"{len(labels):,} labelled texts; draw and label texts from this model"
        )
    result = calibrate_samples(samples, manifest.thresholds, precision)
    if Manifest.read(model_directory) != manifest:
        raise GlossatorError(f"{model_directory}: {MANIFEST_FILE} changed during the calibration")
    record = {"precision": precision, **result.build_record()}
    manifest._replace(
        calibration=result.calibration,
        thresholds=result.thresholds,
        training=manifest.training | {"calibration": record},
    ).write(model_directory)
    _print_result(result)
    skipped = (
        f"; skipped {missing_count:,} that the model does not generate" if missing_count else ""
    )
    label_count = format_count(len(samples), "label")
    print_message(f"Wrote {model_directory / MANIFEST_FILE} from {label_count}{skipped}.")


def report_uncalibrated_models(directories: list[Path]) -> None:
    """Says that the confidence of each model in `directories` is not an estimate of truth."""
    for directory in directories:
        print_message(
            f"{directory} is uncalibrated: its confidence is only a mean token probability. "
            "Fit it with glossator calibrate."
        )


def _print_result(result: CalibrationResult) -> None:
    from glossator.artifacts.calibration import FEATURES

    auc_rows = [["text type", "cross-validated AUC"]]
    for name in FEATURES:
        is_fitted = name in result.calibration
        auc_rows.append(
            [
                name,
                f"{result.compute_auc(name):.3f}" if is_fitted else "uncalibrated: too few labels",
            ]
        )
    kind_rows = [["kind", "threshold", "labels", "precision", "coverage"]]
    comparison_rows = [["true/accepted", *(f"from {value}" for value in _COMPARED_THRESHOLDS)]]
    for group, threshold in (result.thresholds | {"exemplar": "its kind's"}).items():
        sample_count, accepted_count, true_count = result.count_accepted(group)
        shares = (
            _format_share(true_count, accepted_count),
            _format_share(accepted_count, sample_count),
        )
        kind_rows.append(
            [group, "null" if threshold is None else str(threshold), str(sample_count), *shares]
        )
        if sample_count:
            counts = (result.count_accepted(group, value) for value in _COMPARED_THRESHOLDS)
            comparison_rows.append(
                [group, *(f"{count.true_count}/{count.accepted_count}" for count in counts)]
            )
    print_table(auc_rows)
    for rows in (kind_rows, comparison_rows):
        print()
        print_table(rows)


def _format_share(count: int, total: int) -> str:
    return f"{count / total:.1%}" if total else "-"
