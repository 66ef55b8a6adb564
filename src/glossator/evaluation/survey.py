"""Creates the papers' blind questionnaire (SeTransformer, section VI-B; SCGen, section 4.5.5)."""

import math
import random
import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist

from glossator.encoding.comment_normalization import split_comment_words
from glossator.errors import GlossatorError
from glossator.evaluation.runs import Runs
from glossator.java.lexing import LINE_END, LITERAL, NUMBER, find_unterminated_token, strip_comments
from glossator.java.syntax import NUMBER_PLACEHOLDER, mask_number
from glossator.review.document import build_data_block, render_document
from glossator.review.listings import build_listing
from glossator.storage import create_directory_atomically, write_manifest

#: The format of the key, and of the ratings that the page saves.
FORMAT_VERSION = 1
PAGE_FILENAME, KEY_FILENAME = "survey.html", "key.json"
SCALE = range(1, 6)
ASPECTS = {
    "naturalness": "Is it fluent, correct English?",
    "relevance": "Does it tell you what this code is for?",
    "informativeness": "Does it hold all that a reader needs?",
    "similarity": "Does it mean the same as the author's comment?",
}
_MAX_LINE_COUNT = 200
_MASK = "\N{HORIZONTAL ELLIPSIS}"
_LITERAL_OR_NUMBER = re.compile(rf"({LITERAL})|(?<![\w$]){NUMBER}", re.DOTALL)
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[-,.;:?!')])|(?<=[-'(]) ")


def compute_sample_size(population: int, margin: float = 0.05, confidence: float = 0.95) -> int:
    """SeTransformer's equations 6 and 7, rounded up."""
    for flag, value in (("--margin", margin), ("--confidence", confidence)):
        if not 0 < value < 1:
            raise GlossatorError(f"{flag} must be strictly between 0 and 1, got {value}")
    z = -NormalDist().inv_cdf((1 - confidence) / 2)
    # Rearranged to avoid dividing by the squared margin, which can underflow to 0.
    size = population * z**2 / (z**2 + 4 * margin**2 * (population - 1) or 1)
    return min(max(math.ceil(size), 1), population)


def normalize_style(text: str) -> str:
    """Removes the features of `text` that identify a system: case, spacing and final period."""
    return _SPACE_AT_PUNCTUATION.sub("", " ".join(split_comment_words(text)))


def mask_literals(code: str) -> str:
    """Removes the comments and literal values of `code`, and preserves its line numbers."""
    # After an unterminated token, code is indistinguishable from a literal's content.
    if token := find_unterminated_token(code):
        code = code[: token.start()] + _MASK
    return _LITERAL_OR_NUMBER.sub(_mask_literal, strip_comments(code))


def _mask_literal(match: re.Match[str]) -> str:
    if not (literal := match[1]):
        return _MASK if mask_number(match[0]) == NUMBER_PLACEHOLDER else match[0]
    quote = '"""' if literal.startswith('"""') else literal[0]
    content = literal[len(quote) : -len(quote)]
    return quote + (content and _MASK) + "".join(LINE_END.findall(content)) + quote


def write_survey(
    directory: Path, runs: Runs, size: int, aspects: Sequence[str], seed: int = 1
) -> int:
    """Writes the page and its key to the new `directory`, and returns the question count."""
    if unknown_names := [name for name in aspects if name not in ASPECTS]:
        raise GlossatorError(
            f"--aspect must be one of {', '.join(ASPECTS)}, got {unknown_names[0]!r}"
        )
    if not any(case.excerpt.code for case in runs.cases):
        raise GlossatorError("raters need the code: pass --code, or run evaluate again")
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise GlossatorError(f"{directory}: --out must name a new or empty directory")
    questions, key_entries = [], []
    for index in runs.sample_indices(size, seed):
        case = runs.cases[index]
        texts = {
            system: normalize_style(outputs[index]) for system, outputs in runs.outputs.items()
        }
        # Identical outputs are rated once. The order is unseeded, so a rater cannot reproduce it.
        candidates = sorted(set(texts.values()))
        random.SystemRandom().shuffle(candidates)
        code = build_listing(
            mask_literals(case.excerpt.code), _MAX_LINE_COUNT, snippet=case.excerpt.scope
        )
        questions.append({"code": code, "reference": case.reference, "candidates": candidates})
        candidate_indices = {system: candidates.index(text) for system, text in texts.items()}
        key_entries.append({"item": index + 1, "candidates": candidate_indices})
    shared_fields = {
        "survey": secrets.token_hex(8),
        "aspects": {name: ASPECTS[name] for name in aspects},
    }
    record = {
        "format": FORMAT_VERSION,
        **shared_fields,
        "scale": list(SCALE),
        "questions": questions,
    }
    with create_directory_atomically(directory.resolve()) as temp_directory:
        page = render_document("survey", "Comment survey", [build_data_block("survey", record)])
        (temp_directory / PAGE_FILENAME).write_bytes(b"".join(page))
        write_manifest(
            temp_directory / KEY_FILENAME,
            FORMAT_VERSION,
            {**shared_fields, "questions": key_entries},
        )
    return len(questions)
