"""The metrics. Papers use "BLEU" for many variants, so each has its own name and signature."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from glossator.encoding.comment_normalization import normalize_comment
from glossator.errors import GlossatorError
from glossator.presets.preset import Preset

_TOKEN = re.compile(r"\w+|\S")
_ORDERS = (1, 2, 3, 4)
#: The papers' decoders stop at these lengths, and their references are truncated to match.
_SETRANSFORMER_MAX_LENGTH, _SCGEN_MAX_LENGTH = 30, 20


@dataclass(frozen=True)
class Measure:
    """A score for any subset of items, computed from the sum of their statistics."""

    signature: str
    #: Computes the score from the summed statistics.
    compute_score: Callable[[Sequence[float]], float]
    #: Whether the statistics are `(score, count)`, so that each item has its own score.
    is_mean: bool = field(default=True, kw_only=True)


@dataclass(frozen=True)
class Metric(Measure):
    """A text score from 0 to 100. Resampling reuses each item's statistics."""

    #: Computes the statistics of one `(output, reference)` pair.
    compute_statistics: Callable[[str, str], Sequence[float]]


def metrics(names: Sequence[str], preset: str | None = None) -> dict[str, Metric]:
    """Returns the metric for each of `names`, normalizing text as `preset` does, if it is given."""
    unique_names = dict.fromkeys(name.lower() for name in names)
    if unknown_names := [name for name in unique_names if name not in _METRIC_FACTORIES]:
        raise GlossatorError(
            f"--metric must be one of {', '.join(_METRIC_FACTORIES)}, got {unknown_names[0]!r}"
        )
    selected = {name: _METRIC_FACTORIES[name]() for name in unique_names}
    if preset is None:
        return selected
    return {
        name: _add_normalization(metric, Preset.load(preset)) for name, metric in selected.items()
    }


def tokenize_text(text: str) -> list[str]:
    """Returns lowercase words and single symbols, so pretokenized text gets the same score."""
    return _TOKEN.findall(text.lower())


def compute_lcs_length(first: Sequence[str], second: Sequence[str]) -> int:
    """Returns the length of the longest common subsequence, by the bit-parallel algorithm."""
    position_masks: dict[str, int] = {}
    for index, token in enumerate(first):
        position_masks[token] = position_masks.get(token, 0) | 1 << index
    row = all_bits = (1 << len(first)) - 1
    for token in second:
        matched = row & position_masks.get(token, 0)
        row = ((row + matched) | (row - matched)) & all_bits
    return len(first) - row.bit_count()


def _add_normalization(metric: Metric, preset: Preset) -> Metric:
    """Avoids penalizing a system because it was trained on lemmas or split identifiers."""
    if preset.units != "words":
        return metric
    form = "sub-words"
    if preset.lemmas:
        form = f"lemmas|simplemma:{import_module('simplemma').__version__}"

    def compute_statistics(output: str, reference: str) -> Sequence[float]:
        return metric.compute_statistics(
            normalize_comment(output, preset), normalize_comment(reference, preset)
        )

    return replace(
        metric, signature=f"{metric.signature}|form:{form}", compute_statistics=compute_statistics
    )


def _format_signature(settings: str, library: str) -> str:
    return f"{settings}|case:lower|{library}:{version(library)}"


def compute_mean(sums: Sequence[float]) -> float:
    """Returns the mean score in percent, from `sums` of `(score, count)` statistics."""
    return 100 * sums[0] / sums[1] if sums[1] else 0.0


def _create_sentence_metric(
    settings: str,
    library: str,
    score_sentence: Callable[[list[str], list[str]], float],
    max_reference_length: int | None = None,
    min_output_length: int = 0,
) -> Metric:
    """Returns the mean of `score_sentence`, a score from 0 to 1.

    References are truncated to `max_reference_length` tokens, and an output with fewer than
    `min_output_length` tokens is not scored.
    """

    def compute_statistics(output: str, reference: str) -> tuple[float, float]:
        output_tokens = tokenize_text(output)
        if len(output_tokens) < min_output_length:
            return 0, 0
        return score_sentence(output_tokens, tokenize_text(reference)[:max_reference_length]), 1

    limits = f"|ref-cut:{max_reference_length}" if max_reference_length else ""
    limits += f"|min-output:{min_output_length}" if min_output_length else ""
    signature = _format_signature(f"level:sentence|{settings}{limits}|tok:words", library)
    return Metric(signature, compute_mean, compute_statistics)


def _create_ngram_counter(order: int) -> Callable[[list[str], list[str]], list[int]]:
    """The result returns the match counts, the n-gram counts, and both texts' lengths."""
    bleu = BLEU(tokenize="none", max_ngram_order=order, effective_order=True)

    def count_ngrams(output: list[str], reference: list[str]) -> list[int]:
        result = bleu.sentence_score(" ".join(output), [" ".join(reference)])
        return [*result.counts, *result.totals, result.sys_len, result.ref_len]

    return count_ngrams


def _create_corpus_bleu(order: int) -> Metric:
    count_ngrams = _create_ngram_counter(order)

    def compute_score(sums: Sequence[float]) -> float:
        *counts, output_length, reference_length = map(round, sums)
        matches, totals = counts[:order], counts[order:]
        return BLEU.compute_bleu(
            matches, totals, output_length, reference_length, max_ngram_order=order
        ).score

    return Metric(
        _format_signature(f"level:corpus|order:{order}|smooth:none|tok:words", "sacrebleu"),
        compute_score,
        lambda output, reference: count_ngrams(tokenize_text(output), tokenize_text(reference)),
        is_mean=False,
    )


def _create_bleu_cn() -> Metric:
    """Code-NN's BLEU, which CodeXGLUE's leaderboard uses."""
    count_ngrams = _create_ngram_counter(4)

    def score_sentence(output: list[str], reference: list[str]) -> float:
        counts = count_ngrams(output, reference)
        precisions = [counts[0] / max(counts[4], 1)]
        precisions += [(counts[n] + 1) / (counts[4 + n] + 1) for n in range(1, 4)]
        log_brevity_penalty = min(0.0, 1 - (len(reference) + 1) / (len(output) + 1))
        return math.exp(log_brevity_penalty) * math.pow(math.prod(precisions), 1 / 4)

    return _create_sentence_metric(
        "order:4|smooth:add-1-from-2|brevity:add-1", "sacrebleu", score_sentence
    )


def _create_nltk_bleu(
    smoothing: str,
    order: int = 4,
    max_reference_length: int | None = None,
    min_output_length: int = 0,
) -> Metric:
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

    smooth = _smooth_add_one if smoothing == "add-1" else getattr(SmoothingFunction(), smoothing)

    def score_sentence(output: list[str], reference: list[str]) -> float:
        return float(sentence_bleu([reference], output, (1 / order,) * order, smooth))

    return _create_sentence_metric(
        f"order:{order}|smooth:{smoothing}",
        "nltk",
        score_sentence,
        max_reference_length,
        min_output_length,
    )


def _smooth_add_one(precisions: list[Any], **_: object) -> list[float]:
    """Smoothing method 2 of NLTK 3.5. Later versions do not smooth unigrams."""
    return [(ratio.numerator + 1) / (ratio.denominator + 1) for ratio in precisions]


def _create_meteor(exact_only: bool = False, max_reference_length: int | None = None) -> Metric:
    from nltk.translate.meteor_score import single_meteor_score

    from glossator.evaluation.wordnet import load_wordnet

    if exact_only:
        matching = "exact"
        matchers = {
            "stemmer": SimpleNamespace(stem=lambda word: word),
            "wordnet": SimpleNamespace(synsets=lambda _: ()),
        }
    else:
        matchers = {"wordnet": load_wordnet()}
        matching = f"exact,porter,wordnet-{matchers['wordnet'].get_version()}"

    def score_sentence(output: list[str], reference: list[str]) -> float:
        return float(
            single_meteor_score(reference, output, alpha=0.9, beta=3, gamma=0.5, **matchers)
        )

    return _create_sentence_metric(
        f"match:{matching}|alpha:0.9|beta:3|gamma:0.5", "nltk", score_sentence, max_reference_length
    )


def _create_rouge_l(beta: float, max_reference_length: int | None = None) -> Metric:
    """SCGen's equations 21 to 23, with precision and recall substituted into the F-score."""

    def score_sentence(output: list[str], reference: list[str]) -> float:
        lcs_length = compute_lcs_length(output, reference)
        return lcs_length and (1 + beta**2) * lcs_length / (len(output) + beta**2 * len(reference))

    return _create_sentence_metric(
        f"beta:{beta}", "glossator", score_sentence, max_reference_length
    )


def _create_chrf() -> Metric:
    chrf = CHRF(char_order=6, word_order=0, beta=2, lowercase=True)
    return Metric(
        _format_signature("level:sentence|chars:6|words:0|beta:2|space:no", "sacrebleu"),
        compute_mean,
        lambda output, reference: (chrf.sentence_score(output, [reference]).score / 100, 1),
    )


_METRIC_FACTORIES: dict[str, Callable[[], Metric]] = {
    "bleu": partial(_create_corpus_bleu, 4),
    **{f"bleu-{order}": partial(_create_corpus_bleu, order) for order in _ORDERS},
    "bleu-cn": _create_bleu_cn,
    "bleu-add-1": partial(_create_nltk_bleu, "add-1"),
    "bleu-method-4": partial(_create_nltk_bleu, "method4"),
    "chrf": _create_chrf,
    "meteor": _create_meteor,
    "rouge-l": partial(_create_rouge_l, 1.2),
    "setransformer-bleu": partial(
        _create_nltk_bleu,
        "method4",
        max_reference_length=_SETRANSFORMER_MAX_LENGTH,
        min_output_length=3,
    ),
    **{
        f"scgen-bleu-{n}": partial(_create_nltk_bleu, "add-1", n, _SCGEN_MAX_LENGTH)
        for n in _ORDERS
    },
    "scgen-meteor": partial(
        _create_meteor, exact_only=True, max_reference_length=_SCGEN_MAX_LENGTH
    ),
    "scgen-rouge-l": partial(_create_rouge_l, 100, _SCGEN_MAX_LENGTH),
}
