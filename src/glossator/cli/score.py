"""`glossator score`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from glossator.cli.console import format_count, print_message
from glossator.cli.output import FormatOption, OutputFormat, print_table

_DEFAULT_METRICS = ["bleu", "bleu-cn", "rouge-l", "chrf"]


MetricOption = Annotated[
    list[str],
    typer.Option("--metric", metavar="NAME", help="A metric to compute. May be repeated."),
]
AsTrainedOption = Annotated[
    str | None,
    typer.Option(
        "--as-trained",
        metavar="PRESET",
        help="Normalize both texts as this preset does in training (scgen lemmatizes).",
    ),
]


def score(
    outputs: Annotated[
        Path, typer.Argument(metavar="OUTPUTS", help="A file with one summary per line.")
    ],
    references: Annotated[
        Path, typer.Argument(metavar="REFERENCES", help="A file with the reference for each line.")
    ],
    metric_names: MetricOption = _DEFAULT_METRICS,
    preset_name: AsTrainedOption = None,
    output_format: FormatOption = OutputFormat.TEXT,
) -> None:
    """Score a file of summaries against a file of references."""
    from glossator.evaluation import scoring
    from glossator.evaluation.metrics import metrics
    from glossator.evaluation.pairs import read_pairs

    output_texts, reference_texts = read_pairs(outputs, references)
    selected_metrics = metrics(metric_names, preset_name)
    scores = {
        name: scoring.score_outputs(metric, output_texts, reference_texts)
        for name, metric in selected_metrics.items()
    }
    if output_format is OutputFormat.JSON:
        for name, result in scores.items():
            print(json.dumps({"metric": name, "items": len(output_texts), **asdict(result)}))
    else:
        print_table([[name, str(result), result.signature] for name, result in scores.items()])
    print_message(
        f"Scored {format_count(len(output_texts), 'output')}, with 95% bootstrap intervals."
    )
