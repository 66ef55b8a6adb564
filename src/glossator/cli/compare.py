"""`glossator compare`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from glossator.cli.console import ProblemReporter, format_count
from glossator.cli.evaluate import DEFAULT_METRICS
from glossator.cli.output import PageFormat, PageFormatOption, print_table, reject_html_on_terminal
from glossator.cli.score import AsTrainedOption, MetricOption

RunsArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="[NAME=]FILE...",
        help="A file from `evaluate --outputs`, or with one summary per line. "
        "The first is the baseline.",
    ),
]
ReferencesOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="For plain-text runs: one reference per line.")
]
CodeOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="For plain-text runs: one method per line.")
]


def compare(
    files: RunsArgument,
    references: ReferencesOption = None,
    code: CodeOption = None,
    training: Annotated[
        Path | None,
        typer.Option(
            metavar="DATA",
            help="Report the overlap with this training data: a corpus, a data set's file, "
            "or a .txt file of comments.",
        ),
    ] = None,
    metric_names: MetricOption = DEFAULT_METRICS,
    preset_name: AsTrainedOption = None,
    examples: Annotated[
        int, typer.Option(min=0, metavar="N", help="The number of examples in the HTML page.")
    ] = 30,
    output_format: PageFormatOption = PageFormat.TEXT,
) -> None:
    """Compare several systems' summaries of the same items, with significance tests."""
    from glossator.evaluation import comparison
    from glossator.evaluation.metrics import metrics
    from glossator.evaluation.overlap import read_training_cases
    from glossator.evaluation.report import render_report
    from glossator.evaluation.runs import parse_run_arguments, read_runs

    reject_html_on_terminal(output_format)
    problems, selected_metrics = ProblemReporter(), metrics(metric_names, preset_name)
    runs = read_runs(parse_run_arguments(files), references, code)
    result = comparison.compare(
        runs,
        selected_metrics,
        read_training_cases(training, problems.report_problem) if training else None,
    )
    if output_format is PageFormat.HTML:
        sys.stdout.buffer.writelines(render_report(result, runs, selected_metrics, examples))
    elif output_format is PageFormat.JSON:
        print(json.dumps(asdict(result)))
    else:
        if result.overlap:
            print(result.overlap, end="\n\n")
        for name, group in result.groups.items():
            print(f"{name}: {format_count(group.items, 'item')}")
            print_table(group.format_rows())
            print()
        print_table([[name, metric.signature] for name, metric in selected_metrics.items()])
    counts = f"{format_count(len(runs.outputs), 'run')} on {format_count(len(runs.cases), 'item')}"
    problems.print_summary(f"Compared {counts}, with 95% bootstrap intervals", "malformed row")
