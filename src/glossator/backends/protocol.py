"""The interface between the generator and a back end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from glossator.encoding.encoder_inputs import Exemplar
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Tag

#: What produced a text. `fallback` is a name split into words, used if no other text is valid.
type CandidateSource = Literal["rule", "model", "exemplar", "llm", "fallback"]


@dataclass(frozen=True)
class Candidate:
    """A text for a summary or a tag, without an initial capital or a final period."""

    text: str
    source: CandidateSource
    #: The sum over all tokens, including the end token. It is 0 for a text that is not decoded.
    log_probability: float = 0.0
    #: The number of decoded tokens, excluding the end token.
    token_count: int = 0
    #: `text` with backticks around its code. Only a rule's text has markup.
    marked_up_text: str | None = None

    @property
    def mean_log_probability(self) -> float:
        """The log-probability per token, including the end token."""
        return self.log_probability / (self.token_count + 1)


class DecodingTarget(NamedTuple):
    """A summary or a tag to generate candidates for."""

    #: None for the summary.
    tag: Tag | None
    beam_size: int
    #: A back end may omit the candidates below this log-probability.
    min_log_probability: float
    #: One of `STYLE_TOKENS`, or empty for any style.
    style: str = ""


class CandidateRequest(NamedTuple):
    """The inputs of a back end for one site."""

    #: The result of `mask_literals`.
    excerpt: Excerpt
    #: The summary is first. If it misses its `min_log_probability`, the others may be left empty.
    targets: Sequence[DecodingTarget]
    #: A documented declaration whose summary is to be adapted.
    exemplar: Exemplar | None = None

    @property
    def source(self) -> CandidateSource:
        """The source of the candidates that a model generates for this request."""
        return "exemplar" if self.exemplar else "model"


#: The candidates for each of a request's `targets`, in the same order.
type CandidateSet = list[list[Candidate]]


class Attention(NamedTuple):
    """The decoder's attention weights for one summary. All fields are empty without a network."""

    source: list[str]
    output: list[str]
    #: Indexed as `[output][source]`. Each row sums to 1.
    weights: list[list[float]]


class Backend(Protocol):
    """A thread-safe source of unvalidated candidates."""

    def generate_candidates(self, requests: Sequence[CandidateRequest]) -> list[CandidateSet]:
        """Returns a set for each of `requests`. No set may depend on the other requests."""

    def compute_attention(
        self, excerpt: Excerpt, exemplar: Exemplar | None, summary: str
    ) -> Attention:
        """Returns the decoder's attention to `excerpt` when it is forced to output `summary`."""
