"""Selects the summary and the tag texts of one site from its scored candidates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from glossator.backends.fallback import (
    build_fallback_summary,
    build_fallback_tag_text,
    get_standard_throws_text,
)
from glossator.backends.protocol import Candidate
from glossator.generation.scoring import RULE_CONFIDENCE, ScoredCandidate
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Tag


@dataclass
class CandidatePool:
    """The scored candidates of one site. Each list is in order of preference."""

    excerpt: Excerpt
    summaries: list[ScoredCandidate]
    tag_candidates: dict[Tag, list[ScoredCandidate]]
    #: A summary in the wording of an exemplar. It takes precedence, but has no effect on
    #: `confidence`, so that a generated comment cannot cause another one in a second run.
    adapted_summary: ScoredCandidate | None = None
    rule_summary: ScoredCandidate | None = None

    @property
    def confidence(self) -> float:
        """The confidence of the preferred summary; 0 if there is none."""
        return self.summaries[0].confidence if self.summaries else 0.0

    def add_rule_summary(
        self, candidate: ScoredCandidate, is_eligible: bool, is_preferred: bool
    ) -> None:
        """Adds a rule's summary: before the model's if it `is_preferred`, and else after them.

        Unless `is_eligible`, it only supplies its markup to an identical text of another source.
        """
        self.rule_summary = candidate
        if is_eligible:
            self.summaries.insert(0 if is_preferred else len(self.summaries), candidate)

    def demote_summaries(self, min_confidence: float) -> None:
        """Moves the summaries below `min_confidence` after all the others."""
        self.summaries.sort(key=lambda summary: summary.confidence < min_confidence)

    def select_summary(self) -> tuple[Candidate, tuple[ScoredCandidate, ...]]:
        """Returns the preferred summary, or the fallback if there is none, and the alternatives."""
        ranked = self.summaries
        if adapted := self.adapted_summary:
            ranked = [adapted, *(other for other in ranked if other.text != adapted.text)]
        best = ranked[0] if ranked else Candidate(build_fallback_summary(self.excerpt), "fallback")
        if self.rule_summary and self.rule_summary.text == best.text:
            best = replace(best, marked_up_text=self.rule_summary.marked_up_text)
        return best, tuple(ranked[1:])

    def select_tag_texts(
        self, tags: Sequence[Tag]
    ) -> tuple[tuple[tuple[Tag, str], ...], dict[Tag, float]]:
        """Returns a text for each of `tags`, and the confidence of each that is not a fallback."""
        best = {tag: ranked[0] for tag, ranked in self.tag_candidates.items() if ranked}
        # One text for two parameters is wrong for at least one of them.
        counts = Counter(candidate.text for tag, candidate in best.items() if tag.name == "param")
        texts, confidences = [], {}
        for tag in tags:
            candidate = best.get(tag)
            if candidate and (tag.name != "param" or counts[candidate.text] == 1):
                text, confidences[tag] = candidate.text, candidate.confidence
            elif standard_text := get_standard_throws_text(tag):
                text, confidences[tag] = standard_text, RULE_CONFIDENCE
            else:
                text = build_fallback_tag_text(tag, self.excerpt)
            texts.append((tag, text))
        return tuple(texts), confidences
