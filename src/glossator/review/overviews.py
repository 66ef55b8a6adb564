"""The page of `explain FILE`."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from glossator.annotate.overview.model import TypeOverview
from glossator.review.document import build_data_block, render_document


def render_overview_page(entries: Iterable[tuple[str, TypeOverview]]) -> Iterator[bytes]:
    """Yields the page in chunks. Each of `entries` is the path of a file and one of its types."""
    blocks = (build_data_block("type", {"path": path} | asdict(item)) for path, item in entries)
    return render_document("overview", "Glossator overview", blocks)
