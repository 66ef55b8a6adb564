"""`glossator evaluate`."""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glossator.cli.console import ModelOption, ProblemReporter, format_count, show_progress_bar
from glossator.cli.llm import (
    LlmAllowRemoteOption,
    LlmConcurrencyOption,
    LlmModelOption,
    LlmTimeoutOption,
    LlmUrlOption,
    create_llm_client,
    report_llm_usage,
    show_llm_progress,
)
from glossator.cli.output import FormatOption, OutputFormat, print_table
from glossator.cli.score import AsTrainedOption, MetricOption
from glossator.project.options import CommentType

if TYPE_CHECKING:
    from glossator.evaluation.results import SystemResult

DEFAULT_METRICS = ["bleu-cn", "chrf"]


class Split(StrEnum):
    """The held-out splits of a corpus."""

    VALID = "valid"
    TEST = "test"


def evaluate(
    data: Annotated[
        Path,
        typer.Argument(
            metavar="DATA",
            help="A corpus directory from `mine`; or TL-CodeSum, CodeSearchNet or CodeXGLUE, "
            "as a directory or as one .code or .jsonl file.",
        ),
    ],
    model: ModelOption = None,
    llm_url: LlmUrlOption = None,
    llm_model: LlmModelOption = None,
    llm_allow_remote: LlmAllowRemoteOption = False,
    llm_concurrency: LlmConcurrencyOption = None,
    llm_timeout: LlmTimeoutOption = None,
    split: Annotated[
        Split | None, typer.Option(help="The split of a directory. [default: test]")
    ] = None,
    only: Annotated[
        CommentType | None, typer.Option(help="Evaluate only headers or only snippets.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Sample up to N headers and N snippets."),
    ] = None,
    exemplars: Annotated[
        bool,
        typer.Option(
            "--exemplars", help="Give each header the most similar documented one in its file."
        ),
    ] = False,
    metric_names: MetricOption = DEFAULT_METRICS,
    preset_name: AsTrainedOption = None,
    outputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the summaries to FILE as JSON Lines.")
    ] = None,
    output_format: FormatOption = OutputFormat.TEXT,
) -> None:
    """Score a model and rule-based baselines on held-out comments."""
    from glossator.evaluation import items, predictions
    from glossator.evaluation.metrics import metrics
    from glossator.evaluation.results import compute_results
    from glossator.generation.scheduler import GenerationScheduler

    llm = create_llm_client(llm_url, llm_model, llm_allow_remote, llm_concurrency, llm_timeout)
    problems = ProblemReporter()
    if outputs:
        predictions.validate_output_path(outputs, data)
    selected_metrics, scheduler = (
        metrics(metric_names, preset_name),
        GenerationScheduler.load(model, llm),
    )
    examples = items.load_examples(data, split, problems.report_problem)
    selected_items = items.select_items(examples, limit, exemplars, only)
    predicted = []
    with show_progress_bar() as bar:
        bar.start_stage("Evaluating", len(selected_items))
        show_llm_progress(llm, bar)
        for prediction in predictions.generate_predictions(scheduler, selected_items):
            predicted.append(prediction)
            bar.advance()
    # A closed pipe must not lose the outputs, and a full disk must not lose the scores.
    try:
        print_results = _print_json if output_format is OutputFormat.JSON else _print_text
        print_results(compute_results(predicted, selected_metrics))
    finally:
        if outputs:
            predictions.write_predictions(outputs, predicted)
    report_llm_usage(llm)
    item_counts = f"{len(selected_items):,} of {format_count(len(examples), 'example')}"
    problems.print_summary(f"Scored {item_counts}, with 95% bootstrap intervals", "malformed row")


def _print_json(results: list[SystemResult]) -> None:
    for result in results:
        print(json.dumps(asdict(result)))


def _print_text(results: list[SystemResult]) -> None:
    scores = results[0].scores
    rows = [
        [result.group, f"{result.items:,}", result.system, *map(str, result.scores.values())]
        for result in results
    ]
    print_table([["group", "items", "system", *scores], *rows])
    print()
    print_table([[name, score.signature] for name, score in scores.items()])
