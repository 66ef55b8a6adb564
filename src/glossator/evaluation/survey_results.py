"""Aggregates the ratings that a survey's page saved."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glossator.corpus.readers import ProblemHandler
from glossator.errors import GlossatorError, Problem, SourceError
from glossator.evaluation.metrics import Measure
from glossator.evaluation.significance import ScoreTable, build_score_table
from glossator.evaluation.survey import FORMAT_VERSION, KEY_FILENAME, SCALE
from glossator.storage import read_manifest

_MEAN_RATING = Measure(
    f"scale:{SCALE[0]}-{SCALE[-1]}|mean:raters,questions", lambda sums: sums[0] / sums[1]
)


@dataclass(frozen=True)
class SurveyResults(ScoreTable):
    """A score table by aspect. Its items are the questions that at least one rater answered."""

    #: The number of questions that each rater answered.
    raters: dict[str, int]


def tally_ratings(
    directory: Path, rating_paths: Iterable[Path], on_problem: ProblemHandler
) -> SurveyResults:
    """As in SCGen, a comment's score is its mean rating, and the tests are paired by question."""
    key = _SurveyKey(directory)
    path_by_rater: dict[str, Path] = {}
    ratings_by_rater = {}
    for path in rating_paths:
        try:
            rater, ratings = key.decode_ratings(path.read_bytes())
            if earlier_path := path_by_rater.get(rater.casefold()):
                raise SourceError(f"skipped, because {rater} is also the rater of {earlier_path}")
        except (OSError, SourceError) as error:
            on_problem(path, Problem.from_error(error))
        else:
            path_by_rater[rater.casefold()], ratings_by_rater[rater] = path, ratings
    answer_masks = {rater: ratings.any(axis=(1, 2)) for rater, ratings in ratings_by_rater.items()}
    rater_counts = np.sum(list(answer_masks.values()), axis=0)
    if not rater_counts.any():
        raise GlossatorError("there are no ratings to tally")
    is_answered = rater_counts > 0
    totals = np.sum(list(ratings_by_rater.values()), axis=0)
    means = totals[is_answered] / rater_counts[is_answered, None, None]
    statistics = {
        aspect: {
            system: np.column_stack([means[:, aspect_index, system_index], np.ones(len(means))])
            for system_index, system in enumerate(key.systems)
        }
        for aspect_index, aspect in enumerate(key.aspects)
    }
    table = build_score_table(dict.fromkeys(key.aspects, _MEAN_RATING), statistics)
    answer_counts = {rater: int(mask.sum()) for rater, mask in answer_masks.items()}
    return SurveyResults(**vars(table), raters=answer_counts)


class _SurveyKey:
    """Maps each system to the index of its candidate in each question."""

    def __init__(self, directory: Path) -> None:
        key = read_manifest(directory / KEY_FILENAME, FORMAT_VERSION, "survey")
        try:
            self._survey_id, self.aspects = key["survey"], list(key["aspects"])
            questions = [question["candidates"] for question in key["questions"]]
            self.systems = list(questions[0])
            self._candidate_indices = [
                [int(question[system]) for system in self.systems] for question in questions
            ]
        except (LookupError, TypeError, ValueError) as error:
            raise GlossatorError(
                f"{directory}: damaged survey: cannot read {KEY_FILENAME}"
            ) from error

    def decode_ratings(self, content: bytes) -> tuple[str, NDArray[np.int64]]:
        """Returns the rater, and the ratings by question, aspect and system; 0 is unanswered."""
        shape = len(self._candidate_indices), len(self.aspects), len(self.systems)
        ratings = np.zeros(shape, np.int64)
        try:
            record = json.loads(content)
            if record["survey"] != self._survey_id:
                raise SourceError("these ratings belong to another survey")
            questions = zip(record["answers"], self._candidate_indices, strict=True)
            for question_index, (answer, indices) in enumerate(questions):
                if answer is not None:
                    rows = [[answer[aspect][index] for index in indices] for aspect in self.aspects]
                    _validate_ratings(chain.from_iterable(rows), question_index + 1)
                    ratings[question_index] = rows
            return str(record["rater"]), ratings
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            raise SourceError("not a ratings file in the format that the survey saves") from error


def _validate_ratings(ratings: Iterable[object], question_number: int) -> None:
    for rating in ratings:
        if type(rating) is not int or rating not in SCALE:
            raise SourceError(
                f"question {question_number}: a rating must be an integer from {SCALE[0]} to "
                f"{SCALE[-1]}, got {json.dumps(rating)}"
            )
