"""Selects the examples that a model is evaluated on, and the exemplar of each."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from glossator.analysis.exemplars import ExemplarIndex
from glossator.corpus.examples import Example
from glossator.corpus.public_datasets import open_dataset
from glossator.corpus.readers import ProblemHandler, read_examples
from glossator.encoding.encoder_inputs import Exemplar
from glossator.errors import GlossatorError
from glossator.java.sites import Kind
from glossator.project.options import CommentType

_SEED = 1


@dataclass(frozen=True)
class EvaluationItem:
    """An example, and the documented declaration from its file that the model gets as input."""

    example: Example
    exemplar: Exemplar | None = None


def load_examples(data_path: Path, split: str | None, on_problem: ProblemHandler) -> list[Example]:
    """Returns the examples of a file, or of `split` of a directory (by default, `test`)."""
    if data_path.is_dir():
        split = split or "test"
        examples = list(open_dataset(data_path, on_problem).iterate_examples(split))
    elif not data_path.exists():
        raise GlossatorError(f"{data_path}: no such file or directory")
    elif split:
        raise GlossatorError(f"{data_path}: a file has no splits; remove --split {split}")
    else:
        examples = list(read_examples(data_path, on_problem))
    if not examples:
        suffix = f" in the {split} split" if split else ""
        raise GlossatorError(f"{data_path}: no examples{suffix}")
    return examples


def select_items(
    examples: Sequence[Example],
    limit: int | None,
    exemplars: bool,
    only: CommentType | None = None,
) -> list[EvaluationItem]:
    """Returns a seeded sample of up to `limit` headers and `limit` snippets, in their order."""
    selected_indices = []
    for comment_type in [only] if only else CommentType:
        indices = [
            index
            for index, example in enumerate(examples)
            if get_comment_type(example.excerpt.kind) is comment_type
        ]
        random.Random(_SEED).shuffle(indices)
        selected_indices += indices[:limit]
    if not selected_indices and only:
        raise GlossatorError(f"--only {only}: the data has no {only}")
    selected = [examples[index] for index in sorted(selected_indices)]
    return _add_exemplars(selected, examples) if exemplars else [*map(EvaluationItem, selected)]


def get_comment_type(kind: Kind) -> CommentType:
    """Returns whether `kind` counts as a header or as a snippet."""
    return CommentType.SNIPPETS if kind is Kind.SNIPPET else CommentType.HEADERS


def _add_exemplars(
    selected: Sequence[Example], examples: Sequence[Example]
) -> list[EvaluationItem]:
    """Takes exemplars from all `examples`, so that sampling does not change an item's input."""
    if not any(example.path for example in examples):
        raise GlossatorError("--exemplars requires data that has the file path of each method")
    files = {(example.project, example.path) for example in selected if example.path}
    indexes: dict[tuple[str, str], ExemplarIndex] = defaultdict(ExemplarIndex)
    for example in examples:
        file = example.project, example.path
        if example.excerpt.kind is not Kind.SNIPPET and file in files:
            indexes[file].add(example.excerpt, example.path, example.line, example.summary)
    items = []
    for example in selected:
        index = indexes[example.project, example.path]
        exemplar = index.find_nearest(example.excerpt, example.path, example.line)
        items.append(EvaluationItem(example, exemplar))
    return items
