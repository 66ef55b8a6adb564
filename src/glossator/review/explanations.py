"""The page of `explain`: code, context and attention, as in Figure 8 of both papers."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from glossator.annotate.results import Explanation
from glossator.java.sites import Kind
from glossator.review.document import build_data_block, render_document
from glossator.review.listings import build_listing

_MAX_LINES = 40


def render_explanation_page(
    entries: Iterable[tuple[str, Explanation, Sequence[str]]],
) -> Iterator[bytes]:
    """Yields the page in chunks. Each of `entries` is a title, a detailed explanation and notes."""
    return render_document(
        "explain", "Glossator explanation", (_build_block(*entry) for entry in entries)
    )


def _build_block(title: str, explanation: Explanation, remarks: Sequence[str]) -> bytes:
    comment, detail = explanation.comment, explanation.detail
    assert detail, "the page requires an explanation with detailed=True"
    snippet = (comment.line, comment.end_line) if comment.kind is Kind.SNIPPET else None
    unread_from = None
    if position := explanation.truncated_at:
        first_column = detail.column if position.line == detail.line else 1
        unread_from = position.line, position.column - first_column
    code = build_listing(
        detail.code,
        _MAX_LINES,
        first_line=detail.line,
        snippet=snippet,
        context=explanation.context_lines,
        unread_from=unread_from,
    )
    source, output, weights = detail.attention
    record = {
        "title": title,
        "text": textwrap.dedent(comment.text),
        "line": comment.line,
        "remarks": remarks,
        "isGenerated": explanation.source in ("model", "exemplar") and not comment.is_completion,
        "code": code,
        "source": source,
        "output": output,
        "weights": [[round(weight, 4) for weight in row] for row in weights],
    }
    return build_data_block("explanation", record)
