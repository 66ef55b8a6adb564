"""`glossator mine`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from glossator.cli.console import format_count, print_message, show_progress_bar
from glossator.cli.process import install_sigterm_handler


def mine(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PROJECT...",
            help="A directory or git repository, which may be bare, for each project.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The output directory, which must be new or empty.")
    ],
    splits: Annotated[
        Path | None,
        typer.Option(
            metavar="TSV", help="A table with the columns repository, split and optionally commit."
        ),
    ] = None,
    cap: Annotated[
        int, typer.Option(min=1, metavar="N", help="The maximum number of examples per project.")
    ] = 50_000,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="The number of processes. [default: CPU count]"),
    ] = None,
) -> None:
    """Build a corpus of code and comments from Java projects."""
    from glossator.corpus.mining import mine_corpus
    from glossator.corpus.projects import resolve_projects

    install_sigterm_handler()
    projects = resolve_projects(paths, splits)
    with show_progress_bar() as bar:
        bar.start_stage("Mining", len(projects))
        corpus = mine_corpus(
            projects, out, cap, jobs, lambda _: bar.advance(), _report_skipped_file
        )
    _print_counts(corpus.manifest)
    total = sum(sum(project["examples"].values()) for project in corpus.manifest["projects"])
    print_message(
        f"Wrote {format_count(total, 'example')} "
        f"from {format_count(len(projects), 'project')} to {out}."
    )


def _report_skipped_file(path: Path, cause: str) -> None:
    print_message(f"{path}: skipped: {cause}")


def _print_counts(manifest: dict[str, Any]) -> None:
    for split in ("train", "valid", "test"):
        projects = [project for project in manifest["projects"] if project["split"] == split]
        kind_counts = sum((Counter(project["examples"]) for project in projects), Counter[str]())
        detail = "".join(
            f", {format_count(count, kind)}" for kind, count in sorted(kind_counts.items())
        )
        print(f"{split}: {format_count(len(projects), 'project')}{detail}")
    print("dropped:")
    for reason, count in manifest["dropped"].items():
        print(f"{count:>10,}  {reason}")
