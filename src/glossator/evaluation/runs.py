"""Reads several systems' outputs for the same items, from `evaluate --outputs` or plain text."""

import json
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from glossator.edit.rendering import format_sentence
from glossator.errors import GlossatorError
from glossator.evaluation.pairs import LineFile, check_lengths
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind

_NO_CODE = Excerpt(Kind.METHOD, "", "", "")


@dataclass(frozen=True)
class Case:
    """One test item: the input code and the author's reference comment."""

    reference: str
    excerpt: Excerpt = _NO_CODE
    #: The project, path and line, where known.
    location: str = ""


@dataclass(frozen=True)
class Runs:
    """The test items, and each system's output for every item."""

    cases: Sequence[Case]
    outputs: Mapping[str, Sequence[str]]

    def sample_indices(self, size: int, seed: int) -> list[int]:
        """Returns the indices of up to `size` random items."""
        return random.Random(seed).sample(range(len(self.cases)), min(size, len(self.cases)))


def parse_run_arguments(arguments: Sequence[str]) -> dict[str, Path]:
    """Parses `NAME=FILE` and `FILE` arguments. A `FILE` is named by its stem, if that is unique."""
    stem_counts = Counter(Path(argument).stem for argument in arguments)
    files: dict[str, Path] = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not (name and file) or Path(argument).exists():
            stem = Path(argument).stem
            name, file = stem if stem_counts[stem] == 1 else argument, argument
        if name in files:
            raise GlossatorError(
                f"two runs are named {name}; give them distinct names with NAME=FILE"
            )
        files[name] = Path(file)
    return files


def read_runs(
    files: Mapping[str, Path], references: Path | None = None, code: Path | None = None
) -> Runs:
    """Reads `files`, keyed by run name. `references` is required if all are plain text."""
    runs = {name: LineFile.read(path) for name, path in files.items()}
    if json_run := next((run for run in runs.values() if run.is_json), None):
        if references or code:
            raise GlossatorError(
                f"{json_run.path} has its own references and code; remove --references and --code"
            )
        cases = [case for _, case, _ in _parse_rows(json_run)]
        return Runs(
            cases, {name: _read_outputs(run, json_run.path, cases) for name, run in runs.items()}
        )
    if references is None:
        raise GlossatorError("plain-text outputs require --references")
    reference_file = LineFile.read(references)
    outputs = {name: run.get_aligned_lines(reference_file) for name, run in runs.items()}
    methods = (
        LineFile.read(code).get_aligned_lines(reference_file)
        if code
        else [""] * len(reference_file.lines)
    )
    pairs = zip(reference_file.lines, methods, strict=True)
    return Runs([Case(text, replace(_NO_CODE, code=method)) for text, method in pairs], outputs)


def _read_outputs(run: LineFile, cases_path: Path, cases: Sequence[Case]) -> list[str]:
    """Returns the outputs of `run`, after checking them against the `cases` of `cases_path`."""
    if not run.is_json:
        check_lengths(run.path, run.lines, cases_path, cases)
        # The references are formatted as sentences, so an output must be too.
        return [text.strip() and format_sentence(text) for text in run.lines]
    rows = _parse_rows(run)
    check_lengths(run.path, rows, cases_path, cases)
    for (position, case, _), expected_case in zip(rows, cases, strict=True):
        if (case.location, case.reference) != (expected_case.location, expected_case.reference):
            raise GlossatorError(
                f"{position}: this item differs from the one in {cases_path}; "
                "evaluate every model with the same data, --split, --only and --limit"
            )
    return [summary for _, _, summary in rows]


def _parse_rows(run: LineFile) -> list[tuple[str, Case, str]]:
    lines = (
        (f"{run.path}:{line_number}", line)
        for line_number, line in enumerate(run.lines, 1)
        if line.strip()
    )
    return [(position, *_parse_row(line, position)) for position, line in lines]


def _parse_row(line: str, position: str) -> tuple[Case, str]:
    try:
        row = json.loads(line)
        reference, summary, code = row["reference"], row["summary"], row.get("code", "")
        kind, scope = Kind(row.get("kind", Kind.METHOD)), row.get("scope")
        if not all(isinstance(text, str) for text in (reference, summary, code)):
            raise TypeError
        line_range = (int(scope[0]), int(scope[1])) if scope else None
        if line_range and not 1 <= line_range[0] <= line_range[1] <= code.count("\n") + 1:
            raise ValueError
        excerpt = Excerpt(kind, "", "", code, line_range)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise GlossatorError(
            f'{position}: expected a row of `evaluate --outputs`, with "reference" and "summary"'
        ) from error
    if not reference.strip():
        raise GlossatorError(f"{position}: the reference is empty")
    file = f"{row['path']}:{row.get('line', '')}" if row.get("path") else ""
    return Case(reference, excerpt, f"{row.get('project') or ''} {file}".strip()), summary
