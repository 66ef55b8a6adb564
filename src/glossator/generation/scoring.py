"""Scores candidates: a confidence that a text states nothing false, and a rank within its beam."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from glossator.artifacts.calibration import Features
from glossator.artifacts.manifest import RULES_ONLY
from glossator.artifacts.model_directory import ModelDirectory
from glossator.backends.protocol import Candidate
from glossator.generation.exemplar_features import ExemplarFeatures
from glossator.generation.validation import GroundingFeatures, ValidCandidate, get_subject_words
from glossator.java.excerpts import Excerpt
from glossator.java.junit import is_test_excerpt
from glossator.java.sites import Kind, Tag

#: The confidence of a text that a rule derives from the code. The model card gives the method.
RULE_CONFIDENCE = 0.98
#: Confidences are rounded to multiples of this.
CONFIDENCE_STEP = 1e-4
#: Added to the rank score, which is a log-probability per token, for each such word.
_UNGROUNDED_WORD_PENALTY, _OMITTED_WORD_PENALTY = math.log(0.8), math.log(0.9)
_MAX_NAME_WORD_COUNT = 5
_GETTER_NAME = re.compile(r"get[A-Z]")


@dataclass(frozen=True, kw_only=True)
class ScoredCandidate(ValidCandidate):
    """A valid candidate with its confidence."""

    confidence: float


class CandidateScorer:
    """Applies the calibration and the thresholds of a model directory."""

    def __init__(self, directory: ModelDirectory) -> None:
        self._preset, self._thresholds = directory.preset, directory.thresholds
        #: Empty if the model is uncalibrated. Without validation there are no features.
        self.calibration = directory.calibration if directory.preset.guarded else {}

    def get_threshold(self, kind: str) -> float:
        """Returns the default minimum confidence of `kind`; infinite if `kind` is disabled."""
        threshold = self._thresholds[kind]
        if isinstance(threshold, str):
            return RULE_CONFIDENCE
        return math.inf if threshold is None else threshold

    def get_confidence_limit(self, kind: str) -> float:
        """Returns the cap on the model's confidence, which is below a rule's if it is disabled."""
        is_disabled = self._thresholds[kind] == RULES_ONLY
        return round(RULE_CONFIDENCE - CONFIDENCE_STEP, 4) if is_disabled else 1.0

    def compute_max_snippet_confidence(self) -> float:
        """Returns the highest confidence that a model's text for a snippet can have."""
        weights = self.calibration.get("snippet")
        confidence = compute_confidence(weights, {"intercept": 1.0}) if weights else 1.0
        return min(confidence, self.get_confidence_limit(Kind.SNIPPET))

    def compute_pruning_bound(
        self, min_confidence: float, excerpt: Excerpt, tag: Tag | None
    ) -> float:
        """Returns the log-probability below which no candidate can reach `min_confidence`."""
        if not self._preset.guarded or min_confidence <= CONFIDENCE_STEP:
            return -math.inf
        if min_confidence > self.get_confidence_limit("tag" if tag else excerpt.kind):
            return math.inf
        if min_confidence == 1:
            return 0.0
        if weights := self.calibration.get(get_text_type(excerpt, tag)):
            return compute_min_log_probability(weights, min_confidence, excerpt, tag)
        max_token_count = self._preset.comment_tokens + 1
        return max_token_count * math.log(min_confidence - CONFIDENCE_STEP)

    def score_candidates(
        self, candidates: Iterable[ValidCandidate], excerpt: Excerpt, tag: Tag | None
    ) -> list[ScoredCandidate]:
        """Returns `candidates` with their confidences, by descending rank score."""
        scored = (
            ScoredCandidate(
                **vars(candidate), confidence=self._compute_confidence(candidate, excerpt, tag)
            )
            for candidate in candidates
        )
        return sorted(scored, key=self._compute_rank_score, reverse=True)

    def compute_adaptation_confidence(
        self, candidate: ScoredCandidate, exemplar_features: ExemplarFeatures
    ) -> float:
        """Returns the probability that a summary adapted from an exemplar is true of its site."""
        if weights := self.calibration.get("exemplar"):
            features = extract_exemplar_features(
                candidate.log_probability, candidate.grounding, exemplar_features
            )
            return compute_confidence(weights, features)
        if self._preset.guarded and not exemplar_features.is_swap:
            return 0.0  # A copied text has a high probability whether or not it is true.
        return candidate.confidence

    def _compute_confidence(
        self, candidate: ValidCandidate, excerpt: Excerpt, tag: Tag | None
    ) -> float:
        if weights := self.calibration.get(get_text_type(excerpt, tag)):
            features = extract_features(
                candidate.log_probability, candidate.grounding, excerpt, tag
            )
            confidence = compute_confidence(weights, features)
        else:
            confidence = round(math.exp(candidate.mean_log_probability), 4)
        if not self._preset.guarded:
            return confidence
        return min(confidence, self.get_confidence_limit("tag" if tag else excerpt.kind))

    def _compute_rank_score(self, candidate: ValidCandidate) -> float:
        """Ranking by confidence instead would always select the least informative text."""
        penalty = (
            _UNGROUNDED_WORD_PENALTY * candidate.grounding.ungrounded
            + _OMITTED_WORD_PENALTY * candidate.grounding.omitted
        )
        length_bonus = self._preset.length_bonus * candidate.token_count
        return candidate.mean_log_probability + penalty + length_bonus


def score_rule_candidate(candidate: Candidate) -> ScoredCandidate:
    """Scores a rule's text, which is derived from the code and needs no validation."""
    grounding = GroundingFeatures(0, 0)
    return ScoredCandidate(**vars(candidate), grounding=grounding, confidence=RULE_CONFIDENCE)


def get_text_type(excerpt: Excerpt, tag: Tag | None) -> str:
    """Returns the key in `FEATURES` of a text that is generated without an exemplar."""
    return "tag" if tag else "snippet" if excerpt.kind is Kind.SNIPPET else "header"


def extract_features(
    log_probability: float, grounding: GroundingFeatures, excerpt: Excerpt, tag: Tag | None
) -> Features:
    """Returns the features of a summary of `excerpt`, or of a text for its `tag`."""
    return _extract_text_features(log_probability, grounding) | _extract_site_features(excerpt, tag)


def extract_exemplar_features(
    log_probability: float, grounding: GroundingFeatures, exemplar_features: ExemplarFeatures
) -> Features:
    """Returns the features of a summary that is adapted from an exemplar."""
    return _extract_text_features(log_probability, grounding) | {
        "borrowed_words": exemplar_features.borrowed,
        "agreement": exemplar_features.agreement,
        "is_swap": exemplar_features.is_swap,
    }


def compute_confidence(weights: Features, features: Features) -> float:
    """Returns the probability that the logistic regression `weights` gives to `features`."""
    return round(0.5 + 0.5 * math.tanh(_compute_logit(weights, features) / 2), 4)


def compute_min_log_probability(
    weights: Features, min_confidence: float, excerpt: Excerpt, tag: Tag | None
) -> float:
    """Returns the log-probability below which `weights` gives no text `min_confidence`."""
    if (unrounded := min_confidence - CONFIDENCE_STEP) <= 0:
        return -math.inf
    best_features = extract_features(0.0, GroundingFeatures(0, 0), excerpt, tag)
    max_logit = _compute_logit(weights, best_features)
    return (math.log(unrounded / (1 - unrounded)) - max_logit) / weights["log_probability"]


def _compute_logit(weights: Features, features: Features) -> float:
    return sum(weight * features.get(name, 0.0) for name, weight in weights.items())


def _extract_text_features(
    log_probability: float, grounding: GroundingFeatures
) -> dict[str, float]:
    return {
        "intercept": 1.0,
        # The sum, not the mean: a longer text makes more claims.
        "log_probability": log_probability,
        "ungrounded_words": grounding.ungrounded,
        "omitted_words": grounding.omitted,
        "dropped_words": grounding.dropped,
        "foreign_words": grounding.foreign,
        "repeated_words": grounding.repeated,
        "that_clauses": grounding.clauses,
    }


def _extract_site_features(excerpt: Excerpt, tag: Tag | None) -> dict[str, float]:
    if tag:
        return {"is_return": tag.name == "return", "is_throws": tag.name == "throws"}
    # A word of one or two letters is usually a prefix or an abbreviation.
    word_count = sum(len(word) > 2 for word in get_subject_words(excerpt, None))
    return {
        "is_type": excerpt.kind is Kind.TYPE,
        "is_constructor": excerpt.kind is Kind.CONSTRUCTOR,
        "is_field": excerpt.kind is Kind.FIELD,
        "is_getter": excerpt.kind is Kind.METHOD and bool(_GETTER_NAME.match(excerpt.name)),
        # Each word of a long name lowers a summary's log-probability without adding a claim.
        "name_words": min(word_count, _MAX_NAME_WORD_COUNT),
        # A name such as `testEmpty_read_fromEnd` lists a case's parts, and is not a phrase.
        "is_underscored_test": "_" in excerpt.name and is_test_excerpt(excerpt, match_name=True),
    }
