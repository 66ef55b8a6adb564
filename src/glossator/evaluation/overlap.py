"""Finds the test items that also occur in the training data, since they inflate scores."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from glossator.corpus.public_datasets import open_dataset
from glossator.corpus.readers import ProblemHandler, read_examples
from glossator.edit.rendering import format_sentence
from glossator.errors import GlossatorError
from glossator.evaluation.metrics import tokenize_text
from glossator.evaluation.pairs import LineFile
from glossator.evaluation.runs import Case
from glossator.java.lexing import LITERAL, NUMBER, strip_comments

#: `_STR` and `_NUM` are TL-CodeSum's masks.
_LITERAL = re.compile(rf"{LITERAL}|\b(?:{NUMBER}|_STR\b|_NUM\b)")


@dataclass(frozen=True)
class Overlap:
    """The percentages of the test items that match a training example."""

    #: The same reference, ignoring case and whitespace.
    comment: float
    #: The same code, ignoring whitespace and literals. None if the code is unknown.
    code: float | None
    #: The same reference and code in one example. None if the code is unknown.
    both: float | None

    def __str__(self) -> str:
        code = "" if self.code is None else f", {self.code:.1f}% of the code, {self.both:.1f}% both"
        return f"Also in the training data: {self.comment:.1f}% of the references{code}."


def read_training_cases(data_path: Path, on_problem: ProblemHandler) -> Iterator[Case]:
    """Reads a directory's training split, a data set's file, or a `.txt` file of comments."""
    if not data_path.exists():
        raise GlossatorError(f"{data_path}: no such file or directory")
    if data_path.suffix == ".txt":
        return (Case(text) for text in LineFile.read(data_path).lines if text.strip())
    examples = (
        open_dataset(data_path, on_problem).iterate_examples("train")
        if data_path.is_dir()
        else read_examples(data_path, on_problem)
    )
    return (Case(example.summary, example.excerpt) for example in examples)


def compute_overlap(cases: Sequence[Case], training: Iterable[Case]) -> tuple[Overlap, list[int]]:
    """Returns the overlap, and the indices of the `cases` whose reference is not in `training`.

    `training` is streamed, so it may be larger than memory.
    """
    pairs = [_normalize_case(case) for case in cases]
    unseen_comments, unseen_code = {comment for comment, _ in pairs}, {code for _, code in pairs}
    unseen_pairs = set(pairs)
    is_empty, has_code = True, False
    for comment, code in map(_normalize_case, training):
        is_empty, has_code = False, has_code or bool(code)
        unseen_comments.discard(comment)
        if code:
            unseen_code.discard(code)
            unseen_pairs.discard((comment, code))
    if is_empty:
        raise GlossatorError("the training data has no examples")

    def compute_percentage(unseen_count: int) -> float:
        return round(100 * (1 - unseen_count / len(pairs)), 4)

    indices = [index for index, (comment, _) in enumerate(pairs) if comment in unseen_comments]
    if not (has_code and any(code for _, code in pairs)):
        return Overlap(compute_percentage(len(indices)), None, None), indices
    overlap = Overlap(
        comment=compute_percentage(len(indices)),
        code=compute_percentage(sum(code in unseen_code for _, code in pairs)),
        both=compute_percentage(sum(pair in unseen_pairs for pair in pairs)),
    )
    return overlap, indices


def _normalize_case(case: Case) -> tuple[str, str]:
    code = _LITERAL.sub("#", strip_comments(case.excerpt.own_code))
    return " ".join(tokenize_text(format_sentence(case.reference))), "".join(code.split())
