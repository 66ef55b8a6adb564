"""`glossator survey`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from glossator.cli.compare import CodeOption, ReferencesOption, RunsArgument
from glossator.cli.console import ProblemReporter, exit_on_broken_pipe, format_count, print_message
from glossator.cli.output import FormatOption, OutputFormat, print_table

_DEFAULT_ASPECTS = ["naturalness", "relevance"]

app = typer.Typer(
    help="Collect blind human ratings of several systems' summaries.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def make(
    files: RunsArgument,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new directory for the page and its key.")
    ],
    references: ReferencesOption = None,
    code: CodeOption = None,
    aspects: Annotated[
        list[str],
        typer.Option(
            "--aspect",
            metavar="NAME",
            help="naturalness, relevance, informativeness or similarity. May be repeated.",
        ),
    ] = _DEFAULT_ASPECTS,
    margin: Annotated[
        float, typer.Option(metavar="X", help="The sample's margin of error.")
    ] = 0.05,
    confidence: Annotated[
        float, typer.Option(metavar="X", help="The confidence level of --margin.")
    ] = 0.95,
    size: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="The number of questions. Overrides --margin and --confidence."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed for sampling items.")] = 1,
) -> None:
    """Write a questionnaire as an offline HTML page, with its key."""
    from glossator.evaluation.runs import parse_run_arguments, read_runs
    from glossator.evaluation.survey import (
        KEY_FILENAME,
        PAGE_FILENAME,
        compute_sample_size,
        write_survey,
    )

    runs = read_runs(parse_run_arguments(files), references, code)
    size = size or compute_sample_size(len(runs.cases), margin, confidence)
    question_count = write_survey(out, runs, size, [name.lower() for name in aspects], seed)
    print_message(
        f"Drew {question_count:,} of {format_count(len(runs.cases), 'item')}. "
        f"Send the raters only {out / PAGE_FILENAME}: {KEY_FILENAME} names the systems."
    )


@app.command()
@exit_on_broken_pipe()
def tally(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The output of `survey make`.")],
    files: Annotated[
        list[Path], typer.Argument(metavar="RATINGS...", help="The file that each rater saved.")
    ],
    output_format: FormatOption = OutputFormat.TEXT,
) -> None:
    """Print each system's mean ratings, and their differences from the first system's."""
    from glossator.evaluation import survey_results

    problems = ProblemReporter()
    results = survey_results.tally_ratings(directory, files, problems.report_problem)
    if output_format is OutputFormat.JSON:
        print(json.dumps(asdict(results)))
    else:
        print_table(results.format_rows())
    answers = format_count(sum(results.raters.values()), "answer")
    problems.print_summary(
        f"Tallied {answers} of {format_count(len(results.raters), 'rater')} to "
        f"{format_count(results.items, 'question')}, with 95% bootstrap intervals",
        "file",
    )
