"""Generates a summary for each evaluation item, through the same pipeline as `annotate`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from glossator.annotate.llm_queries import format_example
from glossator.backends.llm.prompts import LlmQuery
from glossator.corpus.readers import get_data_files
from glossator.edit.rendering import format_sentence
from glossator.errors import GlossatorError
from glossator.evaluation.items import EvaluationItem
from glossator.generation.generator import GenerationRequest
from glossator.generation.scheduler import GenerationScheduler, Task
from glossator.storage import write_file_atomically


@dataclass(frozen=True)
class Prediction:
    """A model's summary for an item, formatted as `annotate` would write it."""

    item: EvaluationItem
    summary: str
    #: None for the text of an LLM.
    confidence: float | None

    @property
    def reference(self) -> str:
        """The author's summary, formatted like the model's."""
        return format_sentence(self.item.example.summary)


def generate_predictions(
    scheduler: GenerationScheduler, items: Iterable[EvaluationItem]
) -> Iterator[Prediction]:
    """Yields a prediction for each of `items`, in order, regardless of its confidence."""
    uses_llm = scheduler.generator.llm is not None
    tasks = (Task(item, [(_build_request(item, uses_llm), 0.0)]) for item in items)
    for item, [comment] in scheduler.generate_in_order(tasks):
        assert comment, "a minimum confidence of 0 always yields a comment"
        confidence = None if comment.source == "llm" else comment.confidence
        yield Prediction(item, format_sentence(comment.summary), confidence)


def _build_request(item: EvaluationItem, uses_llm: bool) -> GenerationRequest:
    """A corpus stores no syntax tree, so the query has no facts, and no item counts as trivial."""
    excerpt, exemplar, query = item.example.excerpt, item.exemplar, None
    if uses_llm:
        query = LlmQuery(
            replace(excerpt, class_context=f"class {excerpt.owner} {{" if excerpt.owner else ""),
            steps=(excerpt.scope,) if excerpt.scope else (),
            examples=(format_example(exemplar),) if exemplar else (),
        )
    return GenerationRequest(excerpt, exemplar=exemplar, llm_query=query)


def validate_output_path(path: Path, data_path: Path) -> None:
    """Raises `GlossatorError` if `path` cannot be written, or is part of the input data."""
    target = path.resolve()
    if not target.parent.is_dir() or (path.exists() and not path.is_file()):
        raise GlossatorError(f"{path}: --outputs must name a file in a directory that exists")
    if path.exists() and any(
        target.is_relative_to(data_file.resolve()) for data_file in get_data_files(data_path)
    ):
        raise GlossatorError(f"{path}: --outputs would overwrite the data")


def write_predictions(path: Path, predictions: Iterable[Prediction]) -> None:
    """Writes `predictions` as JSON Lines, which `runs.read_runs` reads."""
    with (
        write_file_atomically(path.resolve()) as temp_path,
        temp_path.open("w", encoding="utf-8") as file,
    ):
        for prediction in predictions:
            example = prediction.item.example
            row = {
                "project": example.project,
                "path": example.path,
                "line": example.line,
                "kind": example.excerpt.kind,
                "name": example.excerpt.name,
                "reference": prediction.reference,
                "summary": prediction.summary,
                "confidence": prediction.confidence,
                "code": example.excerpt.code,
                "scope": example.excerpt.scope,
            }
            print(json.dumps(row), file=file)
