"""The generation pipeline: back end and rule candidates, validation, scoring and selection."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory
from glossator.backends.factory import create_backend
from glossator.backends.fallback import get_standard_throws_text
from glossator.backends.masking import mask_literals
from glossator.backends.protocol import (
    Attention,
    Candidate,
    CandidateRequest,
    CandidateSet,
    CandidateSource,
    DecodingTarget,
)
from glossator.edit.rendering import strip_backticks
from glossator.encoding.encoder_inputs import Exemplar
from glossator.encoding.word_vocabulary import load_vocabulary
from glossator.generation.analogy import derive_analogous_summary
from glossator.generation.exemplar_features import compare_with_exemplar, has_opposite_verb
from glossator.generation.scoring import (
    RULE_CONFIDENCE,
    CandidateScorer,
    ScoredCandidate,
    score_rule_candidate,
)
from glossator.generation.selection import CandidatePool
from glossator.generation.validation import CandidateValidator, accept_candidates
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag

if TYPE_CHECKING:
    from glossator.backends.llm.client import LlmClient
    from glossator.backends.llm.prompts import LlmQuery

_TAG_BEAM_SIZE = 2
#: Each decoded tag costs a beam's time and memory. With more tags, all get the fallback text.
MAX_DECODED_TAG_COUNT = 64


@dataclass(frozen=True)
class GenerationRequest:
    """The inputs from which the comment of one site is generated."""

    excerpt: Excerpt
    tags: tuple[Tag, ...] = ()
    exemplar: Exemplar | None = None
    #: A summary that a rule derived from the code, with backticks around its code.
    rule_summary: str | None = None
    #: Whether to return the best comment below the minimum confidence if none reaches it. This
    #: has no effect on a comment that does reach it, except for its alternatives.
    best_effort: bool = False
    #: Whether `rule_summary` takes precedence over the model's summaries, as it does for a snippet.
    prefers_rule_summary: bool = False
    #: What to ask the LLM first. The scheduler does that, not `CommentGenerator`.
    llm_query: LlmQuery | None = None
    #: Those of `tags` whose generated texts the caller discards.
    replaced_tags: frozenset[Tag] = frozenset()

    @property
    def decoded_tags(self) -> list[Tag]:
        """The tags whose texts the model generates."""
        tags = list_decoded_tags(self.tags)
        used = [tag for tag in tags if tag not in self.replaced_tags]
        # The text of one parameter can rule out that of another, so all are decoded or none.
        has_parameter = any(tag.name == "param" for tag in used)
        return [tag for tag in tags if tag in used or (has_parameter and tag.name == "param")]

    @property
    def is_rule_first(self) -> bool:
        """Whether there is a `rule_summary` that takes precedence."""
        is_preferred = self.prefers_rule_summary or self.excerpt.kind is Kind.SNIPPET
        return is_preferred and bool(self.rule_summary)


@dataclass(frozen=True)
class GeneratedComment:
    """The texts of a comment, before rendering."""

    summary: str
    #: 0 for a fallback summary.
    confidence: float
    tags: tuple[tuple[Tag, str], ...]
    #: The other summaries, in order of preference.
    alternatives: tuple[ScoredCandidate, ...] = ()
    #: The documented declaration whose summary was adapted, if any.
    exemplar: Exemplar | None = None
    source: CandidateSource = "model"
    #: The confidence of each text in `tags`. A fallback text has no entry.
    tag_confidences: Mapping[Tag, float] = field(default_factory=dict)
    #: The markup of `summary`, if a rule generated that text.
    markup: str | None = None
    #: The sentences that follow the summary. Only an LLM writes them.
    paragraph: tuple[str, ...] = ()

    @property
    def marked_up_summary(self) -> str:
        """`summary` with backticks around its code, where a rule has marked that."""
        return self.markup or self.summary


#: A request and the minimum confidence of its summary.
type Job = tuple[GenerationRequest, float]


class _Query(NamedTuple):
    """The texts to generate for one site."""

    excerpt: Excerpt
    exemplar: Exemplar | None
    #: The minimum confidence of the summary, whose key None is first, and of each tag's text.
    min_confidences: Sequence[tuple[Tag | None, float]]


class CommentGenerator:
    """A loaded model directory. It is thread-safe."""

    def __init__(self, path: Path | None = None, llm: LlmClient | None = None) -> None:
        #: The LLM that takes precedence over the model, for the requests with an `llm_query`.
        self.llm = llm
        directory = ModelDirectory.read(path or BUNDLED_MODEL_DIRECTORY)
        self.preset = directory.preset
        self.vocabulary = load_vocabulary(directory.files, self.preset) if directory.files else None
        self._backend = create_backend(directory, self.vocabulary)
        self._scorer = CandidateScorer(directory)
        self.calibration = self._scorer.calibration
        self.max_snippet_confidence = self._scorer.compute_max_snippet_confidence()

    def get_threshold(self, kind: str) -> float:
        """Returns the default minimum confidence of `kind`; infinite if `kind` is disabled."""
        return self._scorer.get_threshold(kind)

    def generate_comment(
        self, request: GenerationRequest, min_confidence: float = 0.0
    ) -> GeneratedComment | None:
        """Returns the best comment whose summary reaches `min_confidence`, if there is one."""
        return self.generate_comments([(request, min_confidence)])[0]

    def generate_comments(self, jobs: Sequence[Job]) -> list[GeneratedComment | None]:
        """Returns `generate_comment` of each of `jobs`, using the back end in batches."""
        pools = self._collect_candidates(jobs)
        accepted = {
            index: (job, pool)
            for index, (job, pool) in enumerate(zip(jobs, pools, strict=True))
            if pool.confidence >= _get_cutoff(job)
        }
        self._regenerate_tag_candidates(accepted.values())
        self._add_adapted_summaries(accepted.values())
        return [
            self._select_comment(request, pools[index]) if index in accepted else None
            for index, (request, _) in enumerate(jobs)
        ]

    def generate_candidates(
        self, excerpt: Excerpt, exemplar: Exemplar | None = None, tags: Sequence[Tag] = ()
    ) -> list[list[ScoredCandidate]]:
        """Returns the valid summaries, then the valid texts of each of `tags`, all best first.

        Neither the thresholds nor the calibration affects which texts these are, or their order.
        """
        query = _Query(excerpt, exemplar, [(tag, 0.0) for tag in (None, *tags)])
        return self._run_queries([query])[0]

    def can_adapt(self, excerpt: Excerpt, exemplar: Exemplar) -> bool:
        """Returns whether a summary of `excerpt` may be adapted from `exemplar`."""
        is_trained = self.preset.exemplar_share > 0
        return is_trained and exemplar.is_close and not has_opposite_verb(excerpt, exemplar)

    def compute_attention(self, request: GenerationRequest, comment: GeneratedComment) -> Attention:
        """Returns the decoder's attention to the code for each token of `comment.summary`."""
        excerpt = mask_literals(request.excerpt)
        return self._backend.compute_attention(excerpt, comment.exemplar, comment.summary)

    def _collect_candidates(self, jobs: Sequence[Job]) -> list[CandidatePool]:
        """Returns the candidates of the model and the rules that reach each job's cutoff."""
        pools = self._generate_pools([(job[0], self._get_model_cutoff(job)) for job in jobs])
        for job, pool in zip(jobs, pools, strict=True):
            request, min_confidence = job
            if markup := request.rule_summary:
                candidate = Candidate(strip_backticks(markup), "rule", marked_up_text=markup)
                pool.add_rule_summary(
                    score_rule_candidate(candidate), self._allows_rules(job), request.is_rule_first
                )
            pool.demote_summaries(min_confidence)
        return pools

    def _allows_rules(self, job: Job) -> bool:
        return self.preset.guarded and _get_cutoff(job) <= RULE_CONFIDENCE

    def _get_model_cutoff(self, job: Job) -> float:
        """An infinite cutoff skips the model, if no text of it would be used."""
        request, _ = job
        needs_model = request.best_effort or request.decoded_tags
        is_skipped = request.is_rule_first and self._allows_rules(job) and not needs_model
        return math.inf if is_skipped else _get_cutoff(job)

    def _regenerate_tag_candidates(self, entries: Iterable[tuple[Job, CandidatePool]]) -> None:
        """Gives a best-effort job the tag texts that it would have without `best_effort`.

        They can differ where a rule's summary is selected: a search stops early, for the tags
        too, once the model's summary cannot reach the minimum confidence.
        """
        affected = [
            (job, pool)
            for job, pool in entries
            if pool.tag_candidates
            and _get_cutoff(job) < job[1] <= pool.confidence
            and pool.summaries[0].source == "rule"
        ]
        regenerated = self._generate_pools([job for job, _ in affected])
        for (_, pool), other in zip(affected, regenerated, strict=True):
            pool.tag_candidates = other.tag_candidates

    def _add_adapted_summaries(self, entries: Iterable[tuple[Job, CandidatePool]]) -> None:
        """Adds the best summary in the wording of a close exemplar, if it is confident enough."""
        pending = []
        for (request, min_confidence), pool in entries:
            excerpt, exemplar = request.excerpt, request.exemplar
            if exemplar and (text := self._derive_summary(excerpt, exemplar)):
                candidate = score_rule_candidate(Candidate(text, "exemplar"))
                pool.adapted_summary = replace(candidate, confidence=pool.confidence)
                continue
            threshold = max(min_confidence, self.get_threshold(excerpt.kind))
            required_confidence = min(pool.confidence or 1.0, threshold)
            is_reachable = required_confidence <= self._scorer.get_confidence_limit(excerpt.kind)
            if exemplar and is_reachable and self.can_adapt(excerpt, exemplar):
                pending.append((pool, exemplar, required_confidence))
        queries = [_Query(pool.excerpt, exemplar, [(None, 0.0)]) for pool, exemplar, _ in pending]
        results = self._run_queries(queries)
        for (pool, exemplar, required_confidence), [ranked] in zip(pending, results, strict=True):
            own_text = pool.summaries[0].text if pool.summaries else ""
            for candidate in ranked:
                features = compare_with_exemplar(candidate.text, own_text, pool.excerpt, exemplar)
                confidence = self._scorer.compute_adaptation_confidence(candidate, features)
                if confidence >= required_confidence:
                    pool.adapted_summary = candidate
                    break

    def _derive_summary(self, excerpt: Excerpt, exemplar: Exemplar) -> str | None:
        is_enabled = self.preset.guarded and self.preset.exemplar_share > 0
        return derive_analogous_summary(excerpt, exemplar) if is_enabled else None

    def _select_comment(self, request: GenerationRequest, pool: CandidatePool) -> GeneratedComment:
        summary, alternatives = pool.select_summary()
        tags, confidences = pool.select_tag_texts(request.tags)
        return GeneratedComment(
            summary=summary.text,
            confidence=pool.confidence,
            tags=tags,
            alternatives=alternatives,
            exemplar=request.exemplar if pool.adapted_summary else None,
            source=summary.source,
            tag_confidences=confidences,
            markup=summary.marked_up_text,
        )

    def _generate_pools(self, jobs: Sequence[Job]) -> list[CandidatePool]:
        """Returns the model's summaries that reach each job's minimum, and its tag texts."""
        tag_threshold = self.get_threshold("tag")
        tag_lists = [request.decoded_tags for request, _ in jobs]
        queries = [
            _Query(
                request.excerpt, None, [(None, minimum), *((tag, tag_threshold) for tag in tags)]
            )
            for (request, minimum), tags in zip(jobs, tag_lists, strict=True)
        ]
        results = zip(queries, tag_lists, self._run_queries(queries), strict=True)
        return [
            CandidatePool(query.excerpt, summaries, dict(zip(tags, tag_candidates, strict=True)))
            for query, tags, (summaries, *tag_candidates) in results
        ]

    def _run_queries(self, queries: Sequence[_Query]) -> list[list[list[ScoredCandidate]]]:
        """Generates, validates and scores the candidates of each text of each of `queries`."""
        requests = list(map(self._build_candidate_request, queries))
        candidate_sets = self._backend.generate_candidates(requests)
        return list(map(self._evaluate_candidates, queries, candidate_sets, strict=True))

    def _evaluate_candidates(
        self, query: _Query, candidate_set: CandidateSet
    ) -> list[list[ScoredCandidate]]:
        validator = CandidateValidator(query.excerpt) if self.preset.guarded else None
        results = []
        for (tag, minimum), beam in zip(query.min_confidences, candidate_set, strict=True):
            valid = (
                validator.validate_candidates(beam, tag) if validator else accept_candidates(beam)
            )
            scored = self._scorer.score_candidates(valid, query.excerpt, tag)
            results.append([candidate for candidate in scored if candidate.confidence >= minimum])
        return results

    def _build_candidate_request(self, query: _Query) -> CandidateRequest:
        targets = [
            DecodingTarget(
                tag,
                _TAG_BEAM_SIZE if tag else self.preset.beam,
                self._scorer.compute_pruning_bound(min_confidence, query.excerpt, tag),
            )
            for tag, min_confidence in query.min_confidences
        ]
        return CandidateRequest(mask_literals(query.excerpt), targets, query.exemplar)


def list_decoded_tags(tags: Iterable[Tag]) -> list[Tag]:
    """Returns those of a site's `tags` whose texts the model generates."""
    decoded = [tag for tag in tags if not get_standard_throws_text(tag)]
    return decoded if len(decoded) <= MAX_DECODED_TAG_COUNT else []


def _get_cutoff(job: Job) -> float:
    """Returns the confidence below which a summary is discarded."""
    request, min_confidence = job
    return 0.0 if request.best_effort else min_confidence
